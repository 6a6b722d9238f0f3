"""What each container runtime costs a workload, how sure that is, and why."""
