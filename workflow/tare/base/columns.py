"""The columns of the measurements table, which records and users' own tables both become."""

COMPARISON_KEY = ["site", "benchmark", "case", "runtime"]
REQUIRED_MEASUREMENT_COLUMNS = [
    *COMPARISON_KEY,
    *("block", "side", "round", "metric", "point", "unit", "value"),
    *("better", "scale", "margin", "primary", "paired", "flags", "record"),
]
# A table may lack these. `host` names where a run was made, and is empty where that is unknown.
# With `stays_up`, the runs of a block's side share one launch. `pairing` is `turns` or `whole`.
# A few readings from turns have a `whole_value`: what their side gave in a whole run of that block.
MEASUREMENT_COLUMNS = [*REQUIRED_MEASUREMENT_COLUMNS, "host", "stays_up", "pairing", "whole_value"]
# How a note of differences.tsv begins if MPI uses TCP where there is something faster.
FALLS_BACK = "MPI falls back to TCP"
