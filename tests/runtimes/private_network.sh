#!/bin/bash
# Runs a command whose bridges, firewall rules and state are not the host's. Needs root.
set -euo pipefail
if [ -z "${TARE_TEST_PRIVATE:-}" ]; then
  TARE_TEST_PRIVATE=1 exec unshare --net --mount --propagation private bash "$0" "$@"
fi
unset TARE_TEST_PRIVATE
ip link set lo up
mount -t tmpfs -o mode=755 tmpfs /run
# Rootless Podman's network needs this device, which udev opens to all. Not every machine runs udev.
mknod -m 666 /run/tun c 10 200
mount --bind /run/tun /dev/net/tun
for state in /var/lib/cni /etc/docker; do
  mkdir -p "$state"
  mount -t tmpfs tmpfs "$state"
done
exec "$@"
