"""What each container runtime costs a workload, how sure that is, and why."""

__version__ = "0.1.0"
