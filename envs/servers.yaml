# The payload of the apache, nginx, redis and sockperf benchmarks.
channels:
  - conda-forge
dependencies:
  - bash 5.2.*
  - coreutils 9.*
  - redis-server 8.*
debian:
  apache2-bin:
    bin/apache2: usr/sbin/apache2
    lib/apache2/mod_authz_core.so: usr/lib/apache2/modules/mod_authz_core.so
    lib/apache2/mod_mpm_event.so: usr/lib/apache2/modules/mod_mpm_event.so
  nginx:
    bin/nginx: usr/sbin/nginx
  sockperf:
    bin/sockperf: usr/bin/sockperf
  wrk:
    bin/wrk: usr/bin/wrk
