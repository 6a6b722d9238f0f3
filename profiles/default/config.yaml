# Loaded by every call, with or without --profile slurm.
cores: all
keep-going: true
# It follows the plan's order of batches, and is three times faster than the default.
scheduler: greedy
# Each call has receipts of its own, so a changed set of inputs says nothing about the tables.
rerun-triggers: [mtime, params]
# For the same reason, Snakemake's reasons would be long lists of receipts.
quiet: [reason]
# Tare takes a lock of its own, which needs no --unlock after a crash.
nolock: true
rerun-incomplete: true
show-failed-logs: true
