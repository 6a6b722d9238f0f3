"""One file a runtime: probe, stage, command line."""
