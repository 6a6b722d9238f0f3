# For --software-deployment-method conda: the host's programs that jobs call. Python is always
# Snakemake's own, and what is measured comes from the pins in the top-level envs/.
channels:
  - conda-forge
dependencies:
  - coreutils
  - findutils
  - tar
