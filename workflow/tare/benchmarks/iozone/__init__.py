"""IOzone: file I/O by file and record size."""
