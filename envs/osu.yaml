# The payload of the osu benchmark. MVAPICH ships the OSU micro-benchmarks.
channels:
  - conda-forge
dependencies:
  - bash 5.2.*
  - coreutils 9.*
  - mvapich 4.*
