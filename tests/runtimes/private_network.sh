#!/bin/bash
# Runs a command whose bridges, firewall rules and state are not the host's. Needs root.
set -euo pipefail
if [ -z "${TARE_TEST_PRIVATE:-}" ]; then
  TARE_TEST_PRIVATE=1 exec unshare --net --mount --propagation private bash "$0" "$@"
fi
unset TARE_TEST_PRIVATE
ip link set lo up
mount -t tmpfs -o mode=755 tmpfs /run
for state in /var/lib/cni /etc/docker; do
  mkdir -p "$state"
  mount -t tmpfs tmpfs "$state"
done
exec "$@"
