"""Kernel launches and copies on an NVIDIA GPU."""
