"""sysbench: CPU, file I/O and memory."""
