"""Asking Slurm: the one `sbatch` line, a site's queue rules, and what became of a job."""
