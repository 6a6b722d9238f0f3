"""Sharing node-hours among comparisons."""
