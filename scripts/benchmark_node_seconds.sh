#!/bin/bash
# The jobs and node-seconds that the demo at smoke scale holds on the test cluster. Needs root.
#   benchmark_node_seconds.sh CHECKOUT [build]   with Snakemake on PATH; `build` stops after the images
# To give two checkouts the same work, name a study's file as STUDY.
set -euo pipefail
support=$(realpath "$(dirname "$0")/../tests/support")
checkout=$(realpath "$1")
study=${STUDY:+$(realpath "$STUDY")}
project=$checkout/build/node-seconds
mkdir -p "$project"
cd "$project"
rm -rf results
for name in Snakefile envs profiles slurm workflow; do ln -sfn "$checkout/$name" .; done
rm -rf config
cp -r "$checkout/config" .
[ -z "$study" ] || cp "$study" config/studies/demo.yaml
export PYTHONPATH=$checkout/workflow

# The cluster has no network.
snakemake images --quiet all --config scale=smoke scheduler=slurm
[ "${2:-}" != build ] || exit 0

state=$(mktemp -d /tmp/tare-cluster-XXXXXX)
trap 'bash "$support/cluster.sh" down "$state"; rm -rf "$state"' EXIT
bash "$support/cluster.sh" up "$state"
# Snakemake's Slurm plugins drop SLURM_CONF, so each node also gets its files in the usual place.
for node in ctl n1 n2; do
  bash "$support/cluster.sh" exec "$state" $node cp -r "$state/etc/slurm/." /etc/slurm
done
on_login() { bash "$support/cluster.sh" exec "$state" ctl "$@"; }
on_login snakemake --profile slurm --config scale=smoke >call.log 2>&1
sleep 5
on_login sacct --allocations --noheader --parsable2 --starttime=now-1day --format=ElapsedRaw,NNodes |
  awk -F'|' '{ held += $1 * $2 } END { print NR " jobs held " held " node-seconds" }'
echo "$(find results/raw -name '*.json' | wc -l) blocks; the call's output is in $project/call.log"
