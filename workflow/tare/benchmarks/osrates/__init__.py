"""Rates of basic operations of the operating system."""
