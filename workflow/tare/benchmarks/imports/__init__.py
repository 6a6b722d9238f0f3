"""Importing Python packages, on many ranks at once."""
