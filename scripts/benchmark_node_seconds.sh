#!/bin/bash
# The jobs and node-seconds that one study holds on the tests' cluster, with this checkout and with
# another, turn by turn. Needs root, and in this checkout's .venv the other's dependencies too.
#   scripts/benchmark_node_seconds.sh OTHER [REPEATS]
set -euo pipefail
source "$(dirname "$0")/trial_project.sh"
other=$(realpath "${1:?name another checkout}") repeats=${2:-2}

enter() {
  enter_project "$1" "$1/build/node-seconds"
  mkdir -p config/studies
  # Every release runs these whole, and so does the same work.
  cat >config/studies/demo.yaml <<STUDY
blocks: 5
runtimes: [control, apptainer-sandbox, podman-runc, charliecloud]
cases:
  - {benchmark: startup, rounds: 3}
  - {benchmark: syscalls, iterations: 250000, rounds: 3}
  - {benchmark: fio, size: 32 MiB, operation: randwrite, rounds: 1}
STUDY
}

# The cluster has no network.
for each in "$checkout" "$other"; do
  enter "$each"
  snakemake images --quiet all --config scheduler=slurm
done

start_cluster
last_job=0
for _ in $(seq "$repeats"); do
  for each in "$checkout" "$other"; do
    enter "$each"
    on_login snakemake --profile slurm results/demo/tables/overhead.tsv >call.log 2>&1
    # So that each pays for staging its images.
    rm -rf "$state"/local/*/tare-*/images
    # Accounting lags.
    sleep 5
    on_login sacct --allocations -nP --starttime=now-1day --format=JobID,ElapsedRaw,NNodes |
      awk -F'|' "\$1 > $last_job" | sort -n >jobs.txt
    last_job=$(tail -1 jobs.txt | cut -d'|' -f1)
    echo -n "$each: $(find results/raw -name '*.json' | wc -l) blocks in "
    awk -F'|' '{ held += $2 * $3 } END { print NR " jobs held " held " node-seconds" }' jobs.txt
  done
done
