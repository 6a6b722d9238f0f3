"""The columns of the measurements table, which records and users' own tables both become."""

COMPARISON_KEY = ["site", "benchmark", "case", "runtime"]
REQUIRED_MEASUREMENT_COLUMNS = [
    *COMPARISON_KEY,
    *("block", "side", "round", "metric", "point", "unit", "value"),
    *("better", "scale", "margin", "primary", "paired", "flags", "record"),
]
# `host` names where a run was made. It is empty where that is unknown, and older tables lack it.
MEASUREMENT_COLUMNS = [*REQUIRED_MEASUREMENT_COLUMNS, "host"]
