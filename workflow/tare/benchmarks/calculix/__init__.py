"""Explicit dynamics with CalculiX."""
