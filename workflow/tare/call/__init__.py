"""One call of Snakemake: what it asks for, what it keeps on disk, and what it says."""
