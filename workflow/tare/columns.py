"""The columns of the measurements table, which records and users' own tables both become."""

COMPARISON_KEY = ["site", "benchmark", "case", "runtime"]
MEASUREMENT_COLUMNS = [
    *COMPARISON_KEY,
    *("block", "side", "round", "metric", "point", "unit", "value"),
    *("better", "scale", "margin", "primary", "paired", "flags", "record"),
]
