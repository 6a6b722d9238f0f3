#!/bin/bash
# Runs the demo and the papers' studies at smoke scale, and prints each one's wall time, gaps and
# claims. Needs root. The project, with its results and logs, is under build/smoke-studies.
#   scripts/smoke_studies.sh [STUDY...]
# With EXECUTOR=tare or EXECUTOR=slurm they run through that executor on the tests' two-node cluster.
set -euo pipefail
checkout=$(realpath "$(dirname "$0")/..")
support=$checkout/tests/support
project=$checkout/build/smoke-studies/${EXECUTOR:-local}
export PATH=$checkout/.venv/bin:$PATH PYTHONPATH=$checkout/workflow
[ $# -gt 0 ] || set -- demo gantikow2020 basuony2026 pathak2026 kuity2023 baresi2024

# Images are shared with the tests. Records are not kept, or a second run would measure nothing.
rm -rf "$project/results"
mkdir -p "$project/config" "$checkout/build/test-resources/root"
for name in Snakefile workflow profiles slurm envs environment.yaml config/{config.yaml,studies}; do
  ln -sfn "$checkout/$name" "$project/$name"
done
ln -sfn "$checkout/build/test-resources/root" "$project/resources"
cd "$project"

enter=(bash "$support/enter.sh" root)
scheduler=()
if [ -n "${EXECUTOR:-}" ]; then
  state=$(mktemp -d /tmp/tare-cluster-XXXXXX)
  trap 'bash "$support/cluster.sh" down "$state"; rm -rf "$state"' EXIT
  bash "$support/cluster.sh" up "$state"
  scheduler=(scheduler=slurm)
  mkdir -p shared
  # The cluster's nodes have only TCP, and share the machine's cores.
  cat >config/site.yaml <<SITE
storages: {shared: $project/shared}
mpi:
  variables:
    {MPIR_CVAR_CH4_NETMOD: ofi, FI_PROVIDER: tcp, OMPI_MCA_pml: ob1, OMPI_MCA_mpi_yield_when_idle: "1"}
SITE
fi

measure() {
  if [ -n "${EXECUTOR:-}" ]; then
    bash "$support/cluster.sh" exec "$state" ctl snakemake --profile slurm --executor "$EXECUTOR" "$@"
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
