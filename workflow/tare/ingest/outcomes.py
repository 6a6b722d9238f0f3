"""Columns that tell whether a run succeeded. A failed run ends early, and so looks fast."""

import re
from collections import Counter
from collections.abc import Mapping

from tare.base.errors import TareError
from tare.ingest.headings import Cell, Column, is_number, is_remark, plain, split_heading
from tare.ingest.typed_numbers import Place

# The ends of headings, by what their cells say.
_HEADINGS = {
    "code": r"(?:exit|return|ret|err|error) ?(?:code|status|val|value)|exit|rc|ret|errno|signal",
    "status": r"status(?: ?code)?|state|outcome|result|verdict|verification|validation|check|code",
    "success": r"success(?:ful)?|succeeded|ok|pass(?:ed)?|valid(?:ated)?|verified|completed?"
    r"|finished|done|converged|correct",
    "failure": r"fail(?:ed|ures?)?|timed? ?out|killed|oom|crash(?:ed)?|aborted|invalid",
    "error": r"err(?:ors?)?(?: (?:message|msg))?|exception",
}
_GOOD = re.compile(
    r"(?:ok(?:ay)?|success(?:ful)?|succeeded|pass(?:ed)?|completed?|done|finished|valid|verified"
    r"|good|normal|converged|cd|[✓✔✅])(?!\w)"
)
_BAD = re.compile(
    r"fail|err(?:or)?\b|timed? ?out|time limit|cancel|kill|oom|out of mem|(?:node|boot) fail|crash"
    r"|abort|seg(?:mentation )?fault|sig(?:kill|segv|term|abrt|bus)|preempt|invalid|unsuccess"
    r"|incomplete|not (?:ok|converged)|nok\b|dnf\b|[✗✘❌]"
)
_TRUTHS = dict.fromkeys(["true", "t", "yes", "y", "1", "wahr", "ja", "vrai", "oui"], True)
_TRUTHS |= dict.fromkeys(["false", "f", "no", "n", "0", "falsch", "nein", "faux", "non"], False)
_NOTHING = ("", "none", "null", "nan", "na", "n/a")
# Slurm writes the exit code and the signal as 0:9.
_CODE = re.compile(r"\d+(?::\d+)?")
# Docker's `Exited (137)`, and the `1.0` of a column with gaps.
_SPELLED_CODE = re.compile(
    r"^(?:exit(?:ed)?(?: with)?(?: code| status)?[ (:=]*)?(\d+)(?:[.,]0+|\))?$"
)


def _kind(heading: Cell) -> str:
    name = plain(split_heading(heading)[0]).rstrip("?")
    found = (
        k for k, ends in _HEADINGS.items() if re.fullmatch(rf"(?:.* |is|job)?(?:{ends})", name)
    )
    return next(found, "")


def tells_outcome(heading: Cell) -> bool:
    return bool(_kind(heading))


def _failed_codes(name: str, kind: str, times: Counter[str]) -> set[str]:
    nonzero = {text for text in times if text.strip("0:") or not text}
    if kind == "code":
        return nonzero
    if answered := {text for text in times if re.fullmatch(r"20\d", text)}:
        return set(times) - answered  # HTTP's statuses
    if len(times) == 1:
        return set()
    if nonzero == set(times) or (set(times) == {"0", "1"} and times["1"] >= times["0"]):
        raise TareError(
            f"the column '{name}' holds {', '.join(sorted(times)[:5])}, and Tare cannot tell "
            "which of them marks a good run.",
            "call the column exit_code if that is 0, or success if it is 1. If all runs were "
            f"good, add --ignore '{name}'.",
        )
    return nonzero


def _failures(name: str, times: Counter[str]) -> set[str] | None:
    """The cells that mark a failure, or None if this column tells no outcome."""
    kind, told = _kind(name), set(times) - set(_NOTHING)
    good, bad = ({text for text in told if words.match(text)} for words in (_GOOD, _BAD))
    codes = set(filter(_CODE.fullmatch, told))
    has_fractions = any(map(is_number, told - codes))
    truths = {text: _TRUTHS[text] for text in told if text in _TRUTHS}
    if not told:
        return None
    if kind in ("failure", "error") and not has_fractions:
        fine = {t for t in times if t in _NOTHING or t in good or truths.get(t) is False}
        # A `timeout` of 60 in every row is a setting.
        return set(times) - fine if fine or not codes else None
    if kind == "code" or (kind == "status" and codes and told == codes | bad):
        # `result` and `check` may as well hold what the program computed.
        if kind == "status" and "0" not in told and not re.search("stat|code", name):
            return None
        failed = _failed_codes(name, kind, times) - good
        # Some scripts write a code only for a run that failed.
        return failed - set(_NOTHING) if told <= failed else failed
    if kind in ("status", "success") and truths and told == {*truths, *good, *bad}:
        return set(times) - good - {text for text, truth in truths.items() if truth}
    if good and (kind or told == good | bad) and not is_remark(name):
        return set(times) - good
    return bad if bad and (kind or (told == bad and not is_remark(name))) else None


def _check_remarks(name: str, column: Column, texts: Mapping[str, str], place: Place) -> None:
    doubtful = {t for t, words in texts.items() if re.search(rf"\b(?:{_BAD.pattern})", words)}
    # A word that all rows have, or that a program is named by, tells of no single run.
    if doubtful and (is_remark(name) or "" in texts):
        row = next(row for row, text in column.items() if text in doubtful)
        raise TareError(
            f"{place(row)} may be a failed run: '{name}' says '{column[row][:60]}'.",
            f"delete the rows of failed runs. If they were good, add --ignore '{name}'.",
        )


def failed_rows(columns: Mapping[str, Column], place: Place) -> dict[str, set[int]]:
    """For each column that tells the outcome, the rows of runs that did not succeed."""
    found = {}
    for name, column in columns.items():
        counted = Counter(column.values())
        if not _kind(name) and all(text[:1].isdigit() for text in counted):
            continue
        texts = {text: _SPELLED_CODE.sub(r"\1", plain(text)) for text in counted}
        times: Counter[str] = Counter()
        for text, count in counted.items():
            times[texts[text]] += count
        if (failures := _failures(name, times)) is not None:
            found[name] = {row for row, text in column.items() if texts[text] in failures}
    gone = set().union(*found.values())
    for name, column in columns.items():
        if name not in found:
            rest = {row: text for row, text in column.items() if row not in gone}
            words = {t: plain(t) for t in set(rest.values()) if not t[:1].isdigit()}
            _check_remarks(name, rest, words, place)
    return found
