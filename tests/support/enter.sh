#!/bin/bash
# Runs a command in a private mount namespace in which every runtime can work. Needs root.
#   enter.sh USER COMMAND...
set -euo pipefail
if [ -z "${TARE_TEST_ENTERED:-}" ]; then
  TARE_TEST_ENTERED=1 exec unshare --mount --propagation private bash "$0" "$@"
fi
unset TARE_TEST_ENTERED
user=$1
shift

# crun refuses a hybrid of cgroup v1 and v2.
! mountpoint -q /sys/fs/cgroup/unified || umount /sys/fs/cgroup/unified

# A FUSE device that everyone may open, or with TARE_TEST_FUSE_MODE=600 only root.
mount -t tmpfs -o mode=755 tmpfs /media
mknod -m "${TARE_TEST_FUSE_MODE:-666}" /media/fuse c 10 229
mount --bind /media/fuse /dev/fuse

checkout=$(realpath "$(dirname "$0")/../..")
mkdir /media/checkout
mount --bind "$checkout" /media/checkout

# The tests stage their images apart from the machine's own.
var_tmp=/media/checkout/build/${PYTEST_XDIST_WORKER:-}/test-var-tmp
mkdir -p "$var_tmp"
chmod 1777 "$var_tmp"
mount --bind "$var_tmp" /var/tmp
# And they take their turns apart, or each test process would wait for the others' blocks.
shm=/dev/shm/tare-test-$(cksum <<<"$checkout ${PYTEST_XDIST_WORKER:-}" | cut -d' ' -f1)
install -d -m 1777 "$shm"
mount --bind "$shm" /dev/shm

# The checkout may lie below a folder that only root may enter. This namespace gets a way through.
folder=
for part in $([ "$user${TARE_TEST_FOR_ALL_USERS:-}" = root ] || dirname "$checkout" | tr / ' '); do
  folder+=/$part
  if [ -d "$folder" ] && [ -z "$(find "$folder" -maxdepth 0 -perm -o+x)" ]; then
    mount -t tmpfs -o mode=755 tmpfs "$folder"
  fi
done
(umask 022 && mkdir -p "$checkout")
mount --bind /media/checkout "$checkout"

[ "$user" != root ] || exec "$@"
exec setpriv --reuid "$user" --regid "$user" --init-groups \
  env -u XDG_RUNTIME_DIR -u XDG_CACHE_HOME HOME="$(getent passwd "$user" | cut -d: -f6)" USER="$user" "$@"
