"""Seeded properties: noise changes no result, and damage invents no number."""

import math
import random

import pytest

from parsers.samples import SAMPLES
from support.shared import SHARED
from tare.base.text import read_text
from tare.benchmarks.parsers import load_parser

# Sweeps over many files, which `make check` has no time for.
pytestmark = pytest.mark.slow

CORPUS = SHARED / "corpus" / "tools"
OUTPUTS = [pytest.param(tool, text, 150, id=tool) for tool, text in SAMPLES.items()] + [
    pytest.param(path.parent.name, read_text(path, 1), 12, id=path.name)
    for path in sorted(CORPUS.glob("*/*"))
]
every_output = pytest.mark.parametrize(("tool", "text", "trials"), OUTPUTS)
JUNK = [*'0123456789.-+e \n\t:=,{}[]"\x00²٣', "nan", "inf", "1e999", "9" * 5000, "\x1b[", "null"]


def numbers(tool, text):
    return [
        (r.metric.name, r.point, r.text, r.unit)
        for run in load_parser(tool).parse(text)
        for r in run.readings
    ]


def each_line(text, change):
    return "\n".join(change(line) for line in text.split("\n"))


@every_output
@pytest.mark.parametrize(
    "dress",
    [
        lambda line: f"{line}\r",
        lambda line: f"\x1b[1;32m{line}\x1b[0m",
        lambda line: f" 0: {line}",
        lambda line: f"[1,0]<stdout>:{line}",
        lambda line: f"{line}\n[node1:4242] UCX  WARN  transport 7 is not available",
        lambda line: f"{line}\nsrun: Job 12 step creation temporarily disabled, retrying",
    ],
    ids=["crlf", "colour", "srun-label", "tag-output", "mpi-noise", "srun-noise"],
)
def test_noise_changes_nothing(tool, text, trials, dress):
    assert numbers(tool, each_line(text, dress)) == numbers(tool, text)


@pytest.mark.parametrize("tool", SAMPLES)
def test_labelled_ranks_are_separated(tool):
    text = each_line(SAMPLES[tool], lambda line: f"0: {line}\n1: {line}")
    assert numbers(tool, text) == 2 * numbers(tool, SAMPLES[tool])


@every_output
def test_a_cut_gives_only_numbers_of_the_whole(tool, text, trials):
    whole = set(numbers(tool, text))
    if not whole:
        pytest.skip("a cut can remove the only sign that the run failed")
    chance = random.Random(1)
    ends = range(len(text)) if text in SAMPLES.values() else chance.sample(range(len(text)), trials)
    for end in ends:
        assert set(numbers(tool, text[:end])) <= whole, end


def garbled(text, chance):
    lines = text.split("\n")
    for _ in range(chance.randint(1, 4)):
        here, there = (chance.randrange(len(lines)) for _ in range(2))
        at = chance.randint(0, len(lines[here]))
        match chance.randrange(4):
            case 0:
                lines[here] = lines[here][:at] + chance.choice(JUNK) + lines[here][at + 1 :]
            case 1:
                lines[here] = lines[here][:at]
            case 2:
                lines.insert(here, lines[there])
            case 3:
                lines[here], lines[there] = lines[there], lines[here]
    return "\n".join(lines)


@every_output
def test_garbling_gives_no_traceback_and_no_new_number(tool, text, trials):
    chance = random.Random(2)
    for _ in range(trials):
        damaged = garbled(text, chance)
        for run in load_parser(tool).parse(damaged):
            assert bool(run.error) != bool(run.readings)
            assert len({(r.metric.name, r.point) for r in run.readings}) == len(run.readings)
            for reading in run.readings:
                # sysbench 0.4 and STREAM print only the terms of these rates.
                is_derived = reading.metric.name.endswith("events_per_second") and "0.4." in text
                is_derived |= (tool, reading.point) == ("stream", "mean")
                assert reading.text in damaged.replace("\0", "") or is_derived
                assert reading.value == float(reading.text)
                assert 0 <= reading.value < math.inf
