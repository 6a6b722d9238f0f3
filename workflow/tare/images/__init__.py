"""Payloads, OCI images and their conversions."""
