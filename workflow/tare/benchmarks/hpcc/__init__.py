"""The HPC Challenge suite."""
