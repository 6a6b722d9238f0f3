"""A loop of system calls, or of plain arithmetic."""
