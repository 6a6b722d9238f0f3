#!/bin/bash
# The guest's one service: puts the homes and the checkout on NFS, and runs the tests in a job's cgroup.
set -euo pipefail
exec >/dev/console 2>&1
export PATH=/srv/venv/bin:/usr/sbin:/usr/bin PYTHONPATH=/srv/tare/workflow LANG=C.UTF-8 HOME=/root CI=true
# Else the machine is off before the serial line has sent the last words.
trap "sleep 2" EXIT
hostname guest
echo '127.0.0.1 localhost guest' >/etc/hosts

# The guest is its own server, on its loopback.
shared=(/home /srv/tare)
for number in "${!shared[@]}"; do
  mkdir -p "/export${shared[number]}"
  mount --bind "${shared[number]}" "/export${shared[number]}"
  mount --make-private "/export${shared[number]}"
  echo "/export${shared[number]} 127.0.0.1(rw,async,no_root_squash,no_subtree_check,fsid=1$number)"
done >/etc/exports
systemctl start nfs-server
for folder in "${shared[@]}"; do mount -t nfs4 "127.0.0.1:/export$folder" "$folder"; done

# As under Slurm: no login session, and a cgroup that has controllers but is not the user's.
job=/sys/fs/cgroup/slurmstepd.scope/job_1
mkdir -p $job/step_0
for group in /sys/fs/cgroup "${job%/*}" $job; do echo +cpu +memory +pids >"$group/cgroup.subtree_control"; done

cd /srv/tare
mapfile -t options < <(grep . /srv/guest-options)
(echo $BASHPID >$job/step_0/cgroup.procs &&
  exec pytest -p no:cacheprovider --capture=no --color=no --tb=short "${options[@]}" tests/guest/machine.py)
echo 'The guest passed'

