"""High-Performance Linpack, whose logs Tare reads but which it does not run."""
