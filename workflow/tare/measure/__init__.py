"""What runs beside the thing being timed. Imports neither pandas nor SciPy."""
