"""What every part needs: errors, files, hashes and processes."""
