"""GROMACS: molecular dynamics."""
