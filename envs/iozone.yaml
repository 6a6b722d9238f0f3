# The payload of the iozone benchmark. Its licence puts it in Debian's non-free component.
channels:
  - conda-forge
dependencies:
  - bash 5.2.*
  - coreutils 9.*
debian:
  iozone3:
    bin/iozone: usr/bin/iozone
