# The payload of the gromacs benchmark.
channels:
  - conda-forge
dependencies:
  - bash 5.2.*
  - coreutils 9.*
  - gromacs 2026.3.* nompi_h*
debian:
  # HIV-1 protease, entry 1HPV of the Protein Data Bank.
  pymol-data:
    share/tare/1hpv.pdb: usr/share/pymol/data/tut/1hpv.pdb
