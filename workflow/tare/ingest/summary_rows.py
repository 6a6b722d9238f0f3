"""Rows such as `Mean` and `Total`, which are computed from the data and are not data."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping
from functools import lru_cache

from tare.ingest.headings import Column, is_number

_COMPARISON = r"overhead|speed ?up|slowdown|ratio|diff(?:erence)?|delta"
_WORD = (
    r"(?:(?:geo|geometric|harmonic|arithmetic|grand|sub) ?)?(?:mean|total)s?|averages?|avg|ave"
    r"|median|min(?:imum)?|max(?:imum)?|sum|summary|count|overall|var(?:iance)?|cv|sd|sem?|iqr"
    r"|(?:std?|standard) ?(?:dev(?:iation)?|err(?:or)?)?|(?:95 ?% ?)?ci(?: ?95)?|p\d\d|\d\d ?%"
    rf"|{_COMPARISON}|ø|mittelwert|summe|moyenne|promedio"
)
_WHOLE = re.compile(rf"(?:{_WORD})(?: ?%)?")
_WITHIN = re.compile(rf"(?<!\w)(?:{_WORD})(?!\w)")


@lru_cache(maxsize=4096)
def _plain(text: str) -> str:
    return " ".join(re.sub(r"[-_.:()\[\]*]", " ", text.casefold()).split())


def is_summary(text: str) -> bool:
    return _WHOLE.fullmatch(_plain(text)) is not None


def mentions_summary(text: str) -> bool:
    return _WITHIN.search(_plain(text)) is not None


def _rows_with(column: Column, texts: Iterable[str]) -> set[int]:
    wanted = set(texts)
    return {row for row, text in column.items() if text in wanted} if wanted else set()


def _among_numbers(column: Column) -> set[int]:
    """Among numbers, `Mean of 5 runs` is a summary too; among names, `max-1` may be a node."""
    texts = set(column.values()) - {""}
    words = {text for text in texts if not is_number(text)}
    if words != texts:
        return _rows_with(column, filter(mentions_summary, words))
    found = set(filter(is_summary, texts))
    return _rows_with(column, found) if found != texts else set()


def _stands_for_several(own: set[int], runs: set[int], columns: list[Column]) -> bool:
    """A summary stands once where its runs stand several times; a runtime has runs of its own."""
    shared = [c for c in columns if c and {c[r] for r in own} <= {c[r] for r in runs} - {""}]
    ours, theirs = (Counter(tuple(c[r] for c in shared) for r in rows) for rows in (own, runs))
    return set(ours.values()) == {1} and (
        len(own) == 1 < len(runs) or any(theirs[k] > 1 for k in ours)
    )


def _among_runtimes(runtimes: Column, columns: list[Column]) -> set[int]:
    """`Mean`, and `native (mean)` beside `native`. But `docker-min` may be a small image."""
    names = {_plain(text): text for text in set(runtimes.values())}
    found: set[int] = set()
    for text in filter(mentions_summary, set(runtimes.values())):
        stem = _WITHIN.sub("", _plain(text)).strip()
        if stem and stem not in names:
            continue
        own = _rows_with(runtimes, [text])
        if (
            not stem
            or re.search(_COMPARISON, _plain(text))
            or _stands_for_several(own, _rows_with(runtimes, [names[stem]]), columns)
        ):
            found |= own
    return found


def summary_rows(
    labels: Mapping[str, Column], counters: list[Column], others: list[Column]
) -> set[int]:
    """`labels` are the columns with a role; `counters` number the runs."""
    runtimes = labels["runtime"]
    counters = [column for column in (labels["block"], *counters) if any(column.values())]
    keys = [labels[role] for role in ("benchmark", "case", "metric", "point")]
    found = _among_runtimes(runtimes, [*keys, *counters, *others])
    found = found.union(*map(_among_numbers, counters))
    # A benchmark may be called `sum`, and a point `mean`. Their rows lack nothing.
    for column in (*keys, *others):
        rows = _rows_with(column, filter(is_summary, set(column.values())))
        needed = (runtimes, *counters)
        found |= {row for row in rows if not all(each[row] for each in needed)}
    # With nothing to lack, a summary shows by standing once beside labels that are no summary.
    for column in [] if counters else (labels["benchmark"], labels["case"], *others):
        rows = _among_numbers(column)
        times = Counter((column[r], runtimes[r], labels["metric"].get(r)) for r in rows)
        if any(map(is_number, set(column.values()))) or set(times.values()) == {1}:
            found |= rows
    return found
