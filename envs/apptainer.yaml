# Installed only where the site has no Apptainer of its own.
channels:
  - conda-forge
dependencies:
  - apptainer 1.4.*
