"""What the rules run: `python -m tare.jobs MODULE.FUNCTION ARGUMENT...`."""
