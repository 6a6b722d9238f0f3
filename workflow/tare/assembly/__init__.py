"""Puts the files of an image together: a payload, and what the user or the site supplies."""
