"""mdtest: parallel metadata operations."""
