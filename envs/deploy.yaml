# The payload of the deploy benchmark: a registry, native's tools, and GNU time for peak memory.
channels:
  - conda-forge
dependencies:
  - bash 5.2.*
  - coreutils 9.*
  - curl 8.*
  - gzip 1.*
  - openssl 3.*
  - tar 1.*
  - time 1.*
debian:
  docker-registry:
    bin/docker-registry: usr/bin/docker-registry
