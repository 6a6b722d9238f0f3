"""What the benchmarks of a server and its client share."""
