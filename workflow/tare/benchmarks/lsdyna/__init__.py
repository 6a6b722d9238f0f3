"""LS-DYNA: explicit structural dynamics."""
