"""Looks at a side's running processes from the host, in runs that are not timed."""
