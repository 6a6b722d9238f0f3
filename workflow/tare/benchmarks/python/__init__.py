"""The Python interpreter."""
