import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tare.units import GIB, exact_size, parse_duration, parse_number, parse_size


@pytest.mark.parametrize(
    ("text", "size"),
    [
        *((text, 5 * GIB) for text in ("5G", "5 GiB", "5g", " 5Gi ", "5120M", "5 368 709 120")),
        ("5 GB", 5 * 10**9),
        ("1.5k", 1536),
        ("1,5k", 1536),
        ("1,048,576 bytes", 2**20),
    ],
)
def test_sizes(text, size):
    assert parse_size(text) == size


@pytest.mark.parametrize("text", ["", "five", "-5G", "0", "5 GG", "1,024k", "1.2.3M", "5 gigs"])
def test_bad_sizes(text):
    with pytest.raises(ValueError, match="write"):
        parse_size(text)


@pytest.mark.parametrize(
    ("text", "seconds"),
    [("90s", 90), ("1.5 min", 90), ("1h30m", 5400), ("1:30:00", 5400), ("2-00:00:01", 172801)],
)
def test_times(text, seconds):
    assert parse_duration(text) == seconds


@pytest.mark.parametrize("text", ["90", "1:30", "0s", "soon", "5 parsecs"])
def test_ambiguous_and_bad_times(text):
    with pytest.raises(ValueError, match="write a time"):
        parse_duration(text)


@settings(derandomize=True, database=None)
@given(st.integers(1, 2**50), st.sampled_from([1, 1000, 1024, 2**20]))
def test_a_size_is_shown_as_it_is_read(count, unit):
    assert parse_size(exact_size(count * unit)) == count * unit


@pytest.mark.parametrize(
    ("parse", "text"),
    [
        (parse_number, "1e99"),
        (parse_size, "1e18P"),
        (parse_size, "9000P"),
        (parse_duration, "9" * 400 + ":00:00"),
        (parse_duration, "4000 days"),
        (parse_duration, "1 s " * 5000 + "!"),
    ],
    ids=lambda value: str(value)[-9:] if isinstance(value, str) else "",
)
def test_what_would_overflow_is_refused(parse, text):
    with pytest.raises(ValueError, match="write a"):
        parse(text)
