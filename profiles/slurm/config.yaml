# Account, partition and the like belong in config/site.yaml.
executor: slurm
configfile: profiles/slurm/tare.yaml
jobs: 50
local-cores: 2
# One job at a time, so that they enter the queue in the plan's order.
max-jobs-per-timespan: 1/1s
latency-wait: 60
# With sacct, a cancelled job is never noticed; squeue also works without accounting.
slurm-status-command: squeue
slurm-init-seconds-before-status-checks: 5
seconds-between-status-checks: 5
# Else a job on a failed node waits in the queue, and then starts again, without our knowledge.
slurm-no-requeue: true
