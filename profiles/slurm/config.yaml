# Account, partition and queue rules belong in config/site.yaml.
executor: tare
configfile: profiles/slurm/tare.yaml
jobs: 50
local-cores: 2
latency-wait: 60
seconds-between-status-checks: 5
