"""Converting between the units in which versions of one program print one metric."""

_FAMILIES: tuple[dict[str, float], ...] = (
    {"ns": 1, "us": 1e3, "ms": 1e6, "s": 1e9},
    {"kB/s": 1, "KB/s": 1, "MB/s": 1e3, "GB/s": 1e6, "TB/s": 1e9}
    | {"KiB/s": 2**10 / 1e3, "MiB/s": 2**20 / 1e3, "GiB/s": 2**30 / 1e3, "TiB/s": 2**40 / 1e3},
    {"atom-step/s": 1, "katom-step/s": 1e3, "Matom-step/s": 1e6, "Gatom-step/s": 1e9},
    # All of sysbench's spellings mean bytes, in powers of 1024.
    {"b/sec": 1, "Kb/sec": 2**10, "Mb/sec": 2**20, "Gb/sec": 2**30, "Tb/sec": 2**40}
    | {"MB/sec": 2**20, "MiB/sec": 2**20},
)


def convert(value: float, unit: str, wanted: str) -> tuple[float, str]:
    """The value in the wanted unit, or as it is if the two measure different things."""
    for sizes in _FAMILIES:
        if unit != wanted and unit in sizes and wanted in sizes:
            return value * sizes[unit] / sizes[wanted], wanted
    return value, unit
