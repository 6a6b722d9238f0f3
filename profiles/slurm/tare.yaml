# Not in the profile's `config`, which any --config on the command line would replace.
scheduler: slurm
