import numpy as np
import pandas as pd
import pytest

from analysis.sample_tables import launches
from tare.analysis.overhead import overhead_table
from tare.analysis.pairs import contrast_table

pytestmark = pytest.mark.filterwarnings("error")
OF_HOST = dict(zip("abcde", (1.0, 1.02, 1.04, 1.06, 1.14), strict=True))


def on_hosts(hosts, count=30, **columns):
    """Blocks that take turns on the hosts, each of which has its own overhead."""
    hosts = np.resize(list(hosts), count)
    table = launches(np.array([OF_HOST.get(host[:1], 1) for host in hosts]), count, **columns)
    return table.assign(host=np.tile(hosts, 2))


@pytest.mark.parametrize(
    ("hosts", "count", "resampled", "verdict"),
    [
        ("abcde", 5, "hosts", "inconclusive"),
        ("bcde", 4, "blocks", "slower"),
        ("abcdeee", 5, "blocks", "slower"),  # one holds over a third
        ([f"{host},z" for host in "abcde"], 6, "blocks", "slower"),
        ([""], 0, "blocks", "equivalent"),
    ],
)
def test_five_hosts_are_five_observations(hosts, count, resampled, verdict):
    row = overhead_table(on_hosts(hosts)).iloc[0]
    assert (row.n, row.n_hosts, row.resampled, row.verdict) == (30, count, resampled, verdict)


def test_two_hosts_that_differ_do_not_hide_a_large_cost():
    starts = launches(np.resize([124, 270], 10), 10, scale="difference", margin=10)
    assert overhead_table(starts.assign(host=["a", "b"] * 10)).verdict[0] == "slower"


@pytest.mark.parametrize(
    ("first", "second", "n", "verdict"),
    [
        ("a", "e", 60, "withheld"),
        ("ab", "be", 30, "equivalent"),
        ("aaaaae", "aeeeee", 60, "equivalent"),  # the same hosts in other shares
        ("vwxyz", "qrstu", 60, "equivalent"),
    ],
)
def test_hosts_make_no_winner(first, second, n, verdict):
    both = pd.concat([on_hosts(first, 60, runtime="x"), on_hosts(second, 60, runtime="y", seed=2)])
    both["margin"] = 8
    row = contrast_table(overhead_table(both), both).iloc[0]
    assert (row.n, row.verdict) == (n, verdict)
    assert abs(row.overhead_pct) < 0.5 or row.reason.startswith("different-hosts")


@pytest.mark.parametrize("paired", [True, False])
def test_sides_on_different_hosts_get_no_verdict(paired):
    table = launches(1.1, paired=paired)
    assert overhead_table(table.assign(host=table.side)).verdict[0] == "withheld"
