"""The study's report, as one HTML file."""
