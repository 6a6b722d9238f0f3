# The payload of the gromacs benchmark.
channels:
  - conda-forge
dependencies:
  - bash 5.2.*
  - coreutils 9.*
  - gromacs 2026.3.* nompi_h*
