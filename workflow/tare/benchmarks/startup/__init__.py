"""The time to start and to exit a container."""
