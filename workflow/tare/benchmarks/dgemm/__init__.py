"""Blocked matrix multiplication, over a range of block sizes."""
