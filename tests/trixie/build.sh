#!/bin/bash
# Installs Debian 13 (trixie) with Slurm and the runtimes into a folder, once. Needs root.
#   build.sh ROOT
set -euo pipefail
root=$1
packages=(
  ca-certificates python3-venv procps iproute2 slurm-wlm munge libpmix-dev lmod
  podman crun runc uidmap fuse-overlayfs fuse3 squashfs-tools
  charliecloud-runtime charliecloud-builders
  # For booting it as a guest
  linux-image-cloud-amd64 systemd-sysv dbus kmod nfs-kernel-server gcc libc6-dev
)
[ "$(cat "$root/.packages" 2>/dev/null)" != "${packages[*]}" ] || exit 0
[ ! -e "$root" ] || [ -e "$root/.made-by-tare" ] || { echo "$root is not ours" >&2 && exit 1; }
rm -rf --one-file-system "$root"
mkdir -p "$root"
touch "$root/.made-by-tare"

# In a mount namespace of its own, so that an interrupted install leaves nothing mounted.
unshare --mount --propagation private bash -ec '
  root=$1 && shift
  debootstrap --variant=minbase trixie "$root"
  printf "#!/bin/sh\nexit 101\n" >"$root/usr/sbin/policy-rc.d"
  chmod +x "$root/usr/sbin/policy-rc.d"
  mount -t proc proc "$root/proc"
  DEBIAN_FRONTEND=noninteractive chroot "$root" \
    apt-get install -y -qq --no-install-recommends -o Dpkg::Options::=--force-unsafe-io "$@"
  chroot "$root" useradd --create-home tare-test' bash "$root" "${packages[@]}"
echo "${packages[*]}" >"$root/.packages"
