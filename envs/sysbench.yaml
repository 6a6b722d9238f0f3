# The payload of the sysbench and openssl benchmarks: sysbench brings Debian's libcrypto anyway.
channels:
  - conda-forge
dependencies:
  - bash 5.2.*
  - coreutils 9.*
debian:
  sysbench:
    bin/sysbench: usr/bin/sysbench
  openssl:
    bin/openssl: usr/bin/openssl
