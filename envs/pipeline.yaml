# The payload of the pipeline benchmark.
channels:
  - conda-forge
dependencies:
  - bash 5.2.*
  - coreutils 9.*
debian:
  minimap2:
    bin/minimap2: usr/bin/minimap2
  samtools:
    bin/samtools: usr/bin/samtools
