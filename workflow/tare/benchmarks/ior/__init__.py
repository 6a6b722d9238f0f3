"""IOR: parallel file I/O."""
