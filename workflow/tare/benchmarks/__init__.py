"""One file or folder a benchmark."""
