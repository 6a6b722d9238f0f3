"""Getting an image ready to run."""
