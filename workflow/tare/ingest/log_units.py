"""Converting between the units in which versions of one program print one metric."""

from tare.units import unit_scale

# All of sysbench's spellings mean bytes, in powers of 1024.
_SYSBENCH = {"b/sec": "B/s", "MB/sec": "MiB/s"} | {f"{p}b/sec": f"{p}iB/s" for p in "KMGT"}


def convert(value: float, unit: str, wanted: str) -> tuple[float, str]:
    """The value in the wanted unit, or as it is if the two measure different things."""
    (kind, size), (other, other_size) = (unit_scale(_SYSBENCH.get(u, u)) for u in (unit, wanted))
    return (value * (size / other_size), wanted) if kind == other else (value, unit)
