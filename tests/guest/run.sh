#!/bin/bash
# Boots the Debian 13 of tests/trixie under QEMU, and runs machine.py there. Needs root and debootstrap.
#   run.sh [PYTEST_OPTION...]
set -euo pipefail
checkout=$(realpath "$(dirname "$0")/../..")
root=$checkout/build/trixie disk=$checkout/build/guest.ext4 log=$checkout/build/guest.log

# The guest is emulated and has no network, so its images are built before it boots.
bash "$checkout/tests/trixie/run.sh" env PYTHONPATH=workflow:tests python -m guest.machine
printf '%s\n' "$@" >"$root/srv/guest-options"
rm -f "$disk"
trap 'rm -f "$disk"' EXIT
mke2fs -q -t ext4 -O ^has_journal -d "$root" "$disk" 16G

start='systemd.run="/bin/bash /srv/tare/tests/guest/inside.sh"'
# A new loader's cache would make the module's image stale.
start+=' systemd.mask=ldconfig.service'
stop='systemd.run_success_action=poweroff-immediate systemd.run_failure_action=poweroff-immediate'
nice -n 10 qemu-system-x86_64 -accel tcg -cpu Westmere -machine q35 -m 4G -smp 1 \
  -nodefaults -display none -serial stdio -no-reboot \
  -kernel "$(find "$root/boot" -name 'vmlinuz-*' | sort -V | tail -1)" \
  -append "console=ttyS0 quiet panic=-1 mitigations=off root=/dev/nvme0n1 rootwait rw $start $stop" \
  -drive "id=root,file=$disk,format=raw,if=none,cache=unsafe" -device nvme,serial=root,drive=root \
  </dev/null | tee "$log"
grep -q '^The guest passed' "$log"
