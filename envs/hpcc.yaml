# The payload of the hpcc benchmark: Debian's program on conda's Open MPI and OpenBLAS.
channels:
  - conda-forge
dependencies:
  - bash 5.2.*
  - coreutils 9.*
  - openmpi 5.*
  - libblas 3.* *openblas
debian:
  hpcc:
    bin/hpcc: usr/bin/hpcc
