# The payload of the calculix benchmark.
channels:
  - conda-forge
dependencies:
  - bash 5.2.*
  - coreutils 9.*
  - calculix 2.23.*
