# The payload of the gromacs benchmark on several ranks: Debian's build on conda's Open MPI.
channels:
  - conda-forge
dependencies:
  - bash 5.2.*
  - coreutils 9.*
  - openmpi 5.*
  - fftw 3.* nompi*
  - libblas 3.* *openblas
  - liblapack 3.* *openblas
debian:
  gromacs:
    bin/gmx_mpi: usr/bin/gmx_mpi
  gromacs-data:
    share/gromacs/top: usr/share/gromacs/top
  pymol-data:
    share/tare/1hpv.pdb: usr/share/pymol/data/tut/1hpv.pdb
