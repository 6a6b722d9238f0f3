"""STREAM: sustained memory bandwidth."""
