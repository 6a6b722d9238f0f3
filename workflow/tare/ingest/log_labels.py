"""The lines that a job script prints between runs, such as `=== docker ===`.

One log is imported as one runtime, and its runs of a case are averaged. Labels can show that this
would be wrong.
"""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import pairwise

from tare.benchmarks.logs import plain
from tare.benchmarks.parsers import load_parser
from tare.ingest.runtime_names import runtimes_named_in
from tare.ingest.titles import without_counts

_LINES_ABOVE = 12
_LONGEST_LABEL = 300
# Lines whose words change from run to run.
_NO_LABEL = re.compile(r"GROMACS reminds you|gcq#|Back Off!|(?i:\b(?:warn(?:ing)?|error)\b)")


@dataclass(frozen=True)
class _Call:
    """The output of one call of a program, and whatever follows it."""

    lines: list[str]
    # Its program, tests and settings; empty if no run of it is good.
    work: frozenset[object]


def _shape(line: str) -> str:
    """Numbers count runs, unless they are a runtime's version."""
    versions = re.findall(r"[ _:v-](\d+\.\d+[\d.]*)", line) if runtimes_named_in(line) else []
    is_short = len(line.split()) < 6
    return " ".join([without_counts(line), *versions[:is_short]]).strip()


def _calls(text: str, programs: Iterable[str]) -> tuple[list[str], list[_Call]]:
    """The lines above the first call, and the calls."""
    starts: dict[int, str] = {}
    for name in programs:
        for banner in load_parser(name).banners:
            if found := list(re.finditer(banner, text, re.M)):
                firsts = (match.end() - len(match[0].lstrip()) for match in found)
                starts |= {text.rfind("\n", 0, first) + 1: name for first in firsts}
                break
    if len(starts) < 2:
        return [], []
    calls = []
    for start, end in pairwise([*sorted(starts), len(text)]):
        runs = load_parser(starts[start]).parse(text[start:end])
        work = {(starts[start], r.test, *r.settings.items()) for r in runs if not r.error}
        calls.append(_Call(text[start:end].split("\n"), frozenset(work)))
    return text[: min(starts)].split("\n"), calls


def _last_lines(lines: Sequence[str]) -> list[str]:
    """Those with words, the nearest to the next call first."""
    ending = (line.strip() for line in reversed(lines[-5 * _LINES_ABOVE :]))
    return [line for line in ending if len(line) <= _LONGEST_LABEL and _shape(line)][:_LINES_ABOVE]


def _has_words_of_a_label(line: str) -> bool:
    return bool(runtimes_named_in(line)) or not _NO_LABEL.search(line)


@dataclass(frozen=True)
class Labels:
    # One label for each runtime that the log names, if it names several.
    of_runtimes: Sequence[str] = ()
    # Labels that differ, above runs that are averaged.
    others: Sequence[str] = ()


def labels_in(log: str, programs: Iterable[str]) -> Labels:
    opening, calls = _calls(plain(log), programs)
    if not calls:
        return Labels()
    # No label follows the last call, so all its lines are the program's or the script's usual ones.
    last_of = {call.work: call for call in calls if call.work}
    usual = {_shape(line) for call in last_of.values() for line in call.lines[-500:]}
    own = {_shape(line) for line in calls[-1].lines[-500:]}
    above = [_last_lines(lines) for lines in (opening, *(call.lines for call in calls[:-1]))]

    named: dict[str, str] = {}
    for lines in above:
        for line in (line for line in lines if _shape(line) not in own):
            if len(names := runtimes_named_in(line)) == 1:
                named.setdefault(names.pop(), line)
                break
    if len(named) > 1:
        return Labels(of_runtimes=list(named.values()))

    firsts: dict[frozenset[object], list[str]] = {}
    found: dict[str, str] = {}
    for index, (call, lines) in enumerate(zip(calls, above, strict=True)):
        first = firsts.setdefault(call.work, lines)
        # What follows a failed call is its complaint.
        if first is lines or not (call.work and calls[index - 1].work):
            continue
        known = usual | set(map(_shape, first))
        if new := [x for x in lines if _shape(x) not in known and _has_words_of_a_label(x)]:
            now = set(map(_shape, lines))
            old = [line for line in first if _shape(line) not in now | own]
            for line in (*old[:1], new[0]):
                found.setdefault(_shape(line), line)
    return Labels(others=list(found.values()))
