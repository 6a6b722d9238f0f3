#!/bin/bash
# Runs the papers' studies at smoke scale, and prints each one's wall time, gaps and claims.
# Needs root. The project, with its results and logs, is build/smoke-studies.
#   scripts/smoke_studies.sh [STUDY...]
set -euo pipefail
checkout=$(realpath "$(dirname "$0")/..")
project=$checkout/build/smoke-studies
export PATH=$checkout/.venv/bin:$PATH PYTHONPATH=$checkout/workflow
[ $# -gt 0 ] || set -- gantikow2020 basuony2026 pathak2026 kuity2023 baresi2024

# Images are shared with the tests. Records are not kept, or a second run would measure nothing.
rm -rf "$project/results"
mkdir -p "$project/config" "$checkout/build/test-resources/root"
for name in Snakefile workflow profiles slurm envs environment.yaml config/{config.yaml,studies}; do
  ln -sfn "$checkout/$name" "$project/$name"
done
ln -sfn "$checkout/build/test-resources/root" "$project/resources"
cd "$project"

enter=(bash "$checkout/tests/support/enter.sh" root)
status=0
for study in "$@"; do
  settings=(--config "study=$study" scale=smoke)
  # An engine's default network would add a bridge and firewall rules to the host's.
  network=()
  if grep -qE '(podman|docker)-default' "config/studies/$study.yaml"; then
    network=(bash "$checkout/tests/runtimes/private_network.sh")
  fi
  SECONDS=0 outcome=ok
  "${enter[@]}" snakemake images "${settings[@]}" >"$study.log" 2>&1 || outcome=FAILED
  building=$SECONDS
  "${network[@]}" "${enter[@]}" snakemake "${settings[@]}" >>"$study.log" 2>&1 || outcome=FAILED
  echo "== $study: $outcome in $SECONDS s, of which $building s for images ($project/$study.log)"
  sed -n '/^\(Left out\|Missing:\)/,/^$/p' "$study.log"
  cut -f 1,3,4 "results/$study/tables/claims.tsv" || outcome=FAILED
  # A figure without data fails no call, and its plotted data has no row.
  for data in "results/$study"/figures/*.tsv; do
    [ ! -f "$data" ] || [ "$(wc -l <"$data")" -gt 1 ] || echo "No data in $(basename "$data" .tsv)"
  done
  [ $outcome = ok ] || status=1
done
exit $status
