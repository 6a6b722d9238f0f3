"""Reading results that Tare did not produce."""
