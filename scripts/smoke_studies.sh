#!/bin/bash
# Runs the demo and the papers' studies at smoke scale, and prints each one's wall time, gaps and
# claims. Needs root. The project, with its results and logs, is under build/smoke-studies.
#   scripts/smoke_studies.sh [STUDY...]
# With EXECUTOR=tare or EXECUTOR=slurm they run through that executor on the tests' two-node cluster.
set -euo pipefail
source "$(dirname "$0")/trial_project.sh"
project=$checkout/build/smoke-studies/${EXECUTOR:-local}
[ $# -gt 0 ] || set -- demo gantikow2020 basuony2026 pathak2026 kuity2023 baresi2024

enter_project "$checkout" "$project"
ln -sfn "$checkout/config/studies" config/studies
# Images are shared with the tests.
mkdir -p "$checkout/build/test-resources/root"
ln -sfn "$checkout/build/test-resources/root" resources

enter=(bash "$support/enter.sh" root)
scheduler=()
if [ -n "${EXECUTOR:-}" ]; then
  start_cluster
  scheduler=(scheduler=slurm)
  mkdir -p shared
  fabric=$(cd "$checkout/tests" && python -c 'from support.own_mpi import FABRIC; print(FABRIC)')
  printf '%s\n' "storages: {shared: $project/shared}" "mpi: {variables: $fabric}" >config/site.yaml
fi

measure() {
  if [ -n "${EXECUTOR:-}" ]; then
    on_login snakemake --profile slurm --executor "$EXECUTOR" "$@"
  elif grep -qE '(podman|docker)-default' "config/studies/$study.yaml"; then
    # An engine's default network would add a bridge and firewall rules to the host's.
    bash "$checkout/tests/runtimes/private_network.sh" "${enter[@]}" snakemake "$@"
  else
    "${enter[@]}" snakemake "$@"
  fi
}

status=0
for study in "$@"; do
  settings=(--config "study=$study" scale=smoke "${scheduler[@]}")
  SECONDS=0 outcome=ok
  # Apart, since the cluster has no network.
  "${enter[@]}" snakemake images "${settings[@]}" >"$study.log" 2>&1 || outcome=FAILED
  building=$SECONDS
  measure "${settings[@]}" >>"$study.log" 2>&1 || outcome=FAILED
  echo "== $study: $outcome in $SECONDS s, of which $building s for images ($project/$study.log)"
  sed -n '/^\(Left out\|Missing:\)/,/^$/p' "$study.log"
  [ "$study" = demo ] || cut -f 1,3,4 "results/$study/tables/claims.tsv" || outcome=FAILED
  # A figure without data fails no call, and its plotted data has no row.
  for data in "results/$study"/figures/*.tsv; do
    [ ! -f "$data" ] || [ "$(wc -l <"$data")" -gt 1 ] || echo "No data in $(basename "$data" .tsv)"
  done
  [ $outcome = ok ] || status=1
done
exit $status
