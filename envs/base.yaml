# Every payload holds bash and coreutils for the witness. This one holds little else.
channels:
  - conda-forge
dependencies:
  - bash 5.2.*
  - coreutils 9.*
  - libgomp
