"""Sizes, times and shares as people type them."""

import re
from fractions import Fraction
from functools import lru_cache

KIB, MIB, GIB = 2**10, 2**20, 2**30
# For a measured value. Within these, no ratio of two values or square of one overflows.
SMALLEST, LARGEST = 1e-30, 1e30
# Over three years. A timer that was never started reads the Unix clock, which is above 1e9.
IMPOSSIBLE_SECONDS = 1e8

# What 64 bits hold, in programs' arguments and in the columns of our tables.
_LARGEST_SETTING = 2**63 - 1
_LONGEST_SECONDS = 3650 * 86400
_NUMBER = r"(\d[\d.,_ ]{0,40}|\.\d{1,40})"
_SIZE_PREFIXES = "kmgtp"
_TIME_UNITS = {
    name: seconds
    for names, seconds in (
        ("ms msec millisecond milliseconds", Fraction(1, 1000)),
        ("s sec secs second seconds", Fraction(1)),
        ("m min mins minute minutes", Fraction(60)),
        ("h hr hrs hour hours", Fraction(3600)),
        ("d day days", Fraction(86400)),
    )
    for name in names.split()
}
_SHORT_TIMES = {
    name: 10.0**-power
    for power, short, long in (
        (3, "m", "milli"),
        (6, "u\N{GREEK SMALL LETTER MU}", "micro"),
        (9, "n", "nano"),
        (12, "p", "pico"),
    )
    for prefix in (*short, long)
    for name in (f"{prefix}{word}" for word in ("s", "sec", "secs", "second", "seconds"))
}
_AMOUNT = re.compile(
    r"(?:([kmgtp])(i)?)?(bytes?|bits?|b|flops?|i?ops|[a-z-]{3,20})(?: ?/ ?s(?:ec)?|ps)?"
)


def _bounded(number: Fraction, what: str, limit: int = _LARGEST_SETTING) -> Fraction:
    if abs(number) > limit:
        raise ValueError(f"write {what}")
    return number


def parse_number(text: str) -> Fraction:
    """Accepts `1e6`, `1_000`, `1 000`, `1,000,000` and `1,5`. `1,000` alone is ambiguous."""
    digits = re.sub(r"(?<=\d)[_ ](?=\d{3})", "", text.strip())
    if re.fullmatch(r"[1-9]\d{0,2},\d{3}", digits):
        whole, decimal = digits.replace(",", ""), digits.replace(",", ".")
        raise ValueError(f"the comma is ambiguous; write {whole} or {decimal}")
    if re.fullmatch(r"\d{1,3}(,\d{2,3})*,\d{3}(\.\d+)?", digits) and not digits.startswith("0"):
        digits = digits.replace(",", "")
    digits = digits.replace(",", ".")
    if not re.fullmatch(r"[-+]?(\d{1,30}\.?\d{0,30}|\.\d{1,30})([eE][-+]?\d{1,2})?", digits):
        raise ValueError("write a number, such as 10")
    return _bounded(Fraction(digits), "a number below 9e18")


def parse_size(text: str) -> int:
    """Bytes. `5G` and `5 GiB` are powers of 1024, as in Slurm and fio; `5 GB` is decimal."""
    match = re.fullmatch(rf"{_NUMBER}\s*(?:([kmgtp])(i?b|i)?|b|bytes?)?", text.strip().lower())
    if not match:
        raise ValueError("write a size, such as 4k, 512M, 5G or 5 GiB")
    number, prefix, suffix = match.groups()
    power = _SIZE_PREFIXES.index(prefix) + 1 if prefix else 0
    unit = (1000 if suffix == "b" else 1024) ** power
    size = int(_bounded(parse_number(number) * unit, "a size below 8192P"))
    if size < 1:
        raise ValueError("write a size of at least one byte")
    return size


def parse_duration(text: str) -> float:
    """Seconds, from `90s`, `1h 30min`, `1:30:00` or Slurm's `2-12:00:00`."""
    text = text.strip().lower()
    part = rf"{_NUMBER}\s*([a-z]+)\s*"
    if clock := re.fullmatch(r"(?:(\d{1,40})-)?(\d{1,40}):([0-5]\d):([0-5]\d)", text):
        days, hours, minutes, seconds = (int(group or 0) for group in clock.groups())
        total = Fraction(((days * 24 + hours) * 60 + minutes) * 60 + seconds)
    elif re.fullmatch(f"(?:{part}){{1,5}}", text) and all(
        unit in _TIME_UNITS for _, unit in re.findall(part, text)
    ):
        terms = (parse_number(n) * _TIME_UNITS[unit] for n, unit in re.findall(part, text))
        total = sum(terms, Fraction(0))
    else:
        # A bare number is minutes to Slurm and seconds to most other tools, so we do not guess.
        raise ValueError("write a time with its unit, such as 90s, 30min, 2h or 1:30:00")
    if total <= 0:
        raise ValueError("write a time above zero")
    return float(_bounded(total, "a time of up to 3650 days", _LONGEST_SECONDS))


@lru_cache(maxsize=256)
def unit_scale(unit: str) -> tuple[str, float]:
    """What the unit of a measured value counts, and how many: `ms` is 0.001 `s`.

    Letter case is free, except that `MB` is bytes and `Mb` bits. `MiB` counts in 1024s.
    """
    name = unit.casefold()
    # `5M` is more likely millions than minutes.
    if unit != "M" and (seconds := _SHORT_TIMES.get(name) or _TIME_UNITS.get(name)):
        return "s", float(seconds)
    if not (match := _AMOUNT.fullmatch(name)):
        return f"[{name}]", 1.0
    prefix, binary, amount = match.groups()
    is_rate = match.end(3) < len(name) or amount == "flops"
    if amount == "b":
        amount = "byte" if "B" in unit or binary else "bit"
    power = _SIZE_PREFIXES.index(prefix) + 1 if prefix else 0
    return amount.removesuffix("s") + "/s" * is_rate, float((1024 if binary else 1000) ** power)


def parse_percent(text: str) -> float:
    if not text.strip().endswith("%"):
        raise ValueError("write a percentage with its sign, such as 2%")
    percent = float(parse_number(text.strip()[:-1]))
    if not 0 < percent <= 100:
        raise ValueError("write a percentage above 0% and up to 100%")
    return percent


def exact_size(size: int) -> str:
    """The shortest text that `parse_size` reads as this size."""
    for base, suffix in ((1024, ""), (1000, "B")):
        for power in range(len(_SIZE_PREFIXES), 0, -1):
            if size % base**power == 0:
                return f"{size // base**power}{_SIZE_PREFIXES[power - 1].upper()}{suffix}"
    return str(size)


def format_size(size: float) -> str:
    for unit in ("B", "KiB", "MiB", "GiB", "TiB"):
        if size < 1000:
            return f"{size:.3g} {unit}"
        size /= 1024
    return f"{size:.3g} PiB"


def format_duration(seconds: float) -> str:
    if seconds < 120:
        return f"{seconds:.3g} s"
    return f"{seconds / 60:.0f} min" if seconds < 7200 else f"{seconds / 3600:.1f} h"
