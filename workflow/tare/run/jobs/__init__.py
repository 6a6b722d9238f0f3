"""What the rules run: `python -m tare.run.jobs MODULE.FUNCTION ARGUMENT...`."""
