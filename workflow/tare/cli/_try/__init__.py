"""The parts of `tare try` that are too heavy to import for `tare --help`."""
