"""fio: file I/O and file operations."""
