# What a bare `snakemake` runs. `--config KEY=VALUE` overrides each key; README.md lists them.
study: demo
