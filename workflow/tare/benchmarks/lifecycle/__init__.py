"""Start, stop, memory and image size, with many containers alive."""
