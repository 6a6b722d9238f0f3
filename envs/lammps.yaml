# The payload of the lammps benchmark.
channels:
  - conda-forge
dependencies:
  - bash 5.2.*
  - coreutils 9.*
  - lammps * cpu*mpi_openmpi*
  - openmpi 5.*
  - libblas 3.* *openblas
