"""A file server under readers and writers at once."""
