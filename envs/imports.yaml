# The payload of the imports benchmark.
channels:
  - conda-forge
dependencies:
  - bash 5.2.*
  - coreutils 9.*
  - python 3.12.*
  - numpy 2.*
  - scipy 1.*
  - pandas 2.*
  - libblas 3.* *openblas
