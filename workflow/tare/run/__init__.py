"""What the rules ask of Tare, the jobs that they run, and Slurm."""
