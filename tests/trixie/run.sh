#!/bin/bash
# Runs a command in a copy of the checkout, on Debian 13's Slurm, runtimes and Python. Needs root and
# debootstrap. Without a command, it runs the two-node smoke study.
#   run.sh [COMMAND...]
set -euo pipefail
checkout=$(realpath "$(dirname "$0")/../..")
root=$checkout/build/trixie
if [ -z "${TARE_TRIXIE_ENTERED:-}" ]; then
  bash "$checkout/tests/trixie/build.sh" "$root"
  TARE_TRIXIE_ENTERED=1 exec unshare --mount --propagation private bash "$0" "$@"
fi
[ $# -gt 0 ] || set -- pytest -p no:cacheprovider --capture=no tests/trixie/two_nodes.py

# A copy, so that what is built on Debian 13 stays apart from this machine's builds.
mkdir -p "$root/srv/tare"
find "$root/srv/tare" -mindepth 1 -maxdepth 1 ! -name build -exec rm -rf {} +
git -C "$checkout" ls-files -z --cached --others --exclude-standard |
  tar -C "$checkout" --null --ignore-failed-read -T - -c | tar -C "$root/srv/tare" -x

# How this machine reaches its package mirrors.
cp -L /etc/resolv.conf /etc/hosts "$root/etc"
[ ! -f /etc/ssl/certs/ca-certificates.crt ] || cp /etc/ssl/certs/ca-certificates.crt "$root/etc/ssl/certs"

mount --bind "$root" "$root"
for folder in dev proc sys; do mount --rbind "/$folder" "$root/$folder"; done
mount -t tmpfs -o mode=755 tmpfs "$root/run"
mkdir -p "$root/host"
# Under chroot, the kernel would refuse user namespaces.
cd "$root"
pivot_root . host
hash -r
export PATH=/srv/venv/bin:/usr/sbin:/usr/bin PYTHONPATH=/srv/tare/workflow LANG=C.UTF-8
cd /srv/tare
umount --lazy /host

if ! cmp -s pyproject.toml /srv/venv/pyproject.toml; then
  python3 -m venv /srv/venv
  pip install --quiet --editable . pytest pytest-xdist
  cp pyproject.toml /srv/venv
fi
exec "$@"
