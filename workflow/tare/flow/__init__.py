"""What the Snakemake rules call: which jobs to queue, the jobs themselves, and the summary."""
