# The payload of the pytorch benchmark.
channels:
  - conda-forge
dependencies:
  - bash 5.2.*
  - coreutils 9.*
  - python 3.12.*
  - pytorch-cpu 2.* cpu_generic*
  # Without it, PyTorch warns at every import.
  - numpy 2.*
  - libblas 3.* *openblas
