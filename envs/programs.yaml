# The payload of the osrates, python, sevenzip and sqlite benchmarks.
channels:
  - conda-forge
dependencies:
  - bash 5.2.*
  - coreutils 9.*
  - 7zip 26.*
  - python 3.12.*
  - sqlite 3.*
