"""Tests a study's claims against its tables."""
