"""Figures and summaries, from the tables of `tare.analysis`."""
