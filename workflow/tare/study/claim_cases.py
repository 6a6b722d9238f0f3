"""Checks that a claim names cases, runtimes and factors which its study has."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from tare.base.errors import nearest_choice
from tare.study.cases import Cases
from tare.study.claim_spec import NATIVE, Pair, Part, matching, with_word
from tare.study.document import Document, KeyPath
from tare.study.entries import Entry
from tare.study.site import Site
from tare.study.supplies import Unsupplied


class StudyCases:
    """All cases at full scale, supplied or not, so that a typo is found at any scale and site."""

    def __init__(
        self,
        document: Document,
        study: Mapping[str, Any],
        site: Site,
        arms: Mapping[Pair, Mapping[str, Pair]],
    ) -> None:
        self._document, self._arms = document, arms
        self._runtimes: dict[str, set[str]] = {}
        self._explained: set[str] = set()
        self.lacking: dict[str, str] = {}
        # Cases with equal settings are one case, under the first one's name.
        self._measured_as: dict[str, str] = {}
        cases = Cases()
        for index, raw in enumerate(study["cases"]):
            entry = Entry.read(document, index, raw, False)
            runtimes = entry.given.get("runtimes") or study["runtimes"]
            for case in entry.cases(site, study["margin"], study["pairing"], study["launch"]):
                if isinstance(case, Unsupplied):
                    name, self.lacking[case.name] = case.name, case.lack.cause
                else:
                    name = cases.add(entry, case)
                    self._measured_as[case.name] = name
                self._runtimes.setdefault(name, set()).update(runtimes)
                if entry.given.get("explain"):
                    self._explained.add(name)

    def _named(
        self, path: KeyPath, patterns: Iterable[str], names: Sequence[str], what: str
    ) -> list[str]:
        found = []
        for pattern in patterns:
            if not (matched := matching(names, pattern)):
                cause = f"'{pattern}' is none of {what}."
                raise self._document.error(path, cause, nearest_choice(pattern, names))
            found += matched
        return found

    def _cases(self, path: KeyPath, patterns: Iterable[str]) -> list[str]:
        names, found = list(self._runtimes), []
        for pattern in patterns:
            given = matching(list(self._measured_as), pattern)
            if given and not matching(names, pattern):
                first = self._measured_as[given[0]]
                cause = f"'{given[0]}' has the same settings as '{first}', so they are one case."
                raise self._document.error(path, cause, f"write '{first}' in the claim.")
            found += self._named(path, [pattern], names, "the study's cases")
        return found

    def _check_sweep(self, path: KeyPath, part: Part, case: str) -> None:
        words = [word for word in case.split() if "=" in word]
        first, second = part.between
        if first.partition("=")[0] not in (word.partition("=")[0] for word in words):
            cause = f"the case '{case}' is not swept over '{first.partition('=')[0]}'."
            raise self._document.error(path, cause, "for sizes within a run, use `between_points`.")
        if first in words:
            self._cases(path, [with_word(case, first, second)])

    def _check_factor(self, path: KeyPath, part: Part, case: str) -> None:
        if case not in self._explained:
            cause = f"the case '{case}' has no arms."
            raise self._document.error(path, cause, "give it `explain: true`.")
        for (name, runtime), factors in self._arms.items():
            is_named = not part.runtimes or any(matching([runtime], p) for p in part.runtimes)
            if name == case and is_named and part.factor not in factors:
                cause = f"{runtime} has no factor '{part.factor}'."
                remedy = nearest_choice(part.factor, factors) if factors else "use `without`."
                raise self._document.error(path, cause, remedy)

    def _check_cases(self, path: KeyPath, part: Part, cases: Sequence[str]) -> None:
        if part.between:
            words = sorted({word for case in cases for word in case.split() if "=" in word})
            for case in cases:
                self._check_sweep((*path, "between"), part, case)
            if part.between[0] not in words:
                cause = f"none of its cases has {part.between[0]}."
                remedy = nearest_choice(part.between[0], words)
                raise self._document.error((*path, "between"), cause, remedy)
        for case in cases:
            runtimes, what = sorted(self._runtimes[case]), f"the runtimes of the case '{case}'"
            self._named((*path, "runtimes"), part.runtimes, [NATIVE, *runtimes], what)
            self._named((*path, "against"), part.against, [NATIVE, *runtimes], what)
            self._named((*path, "without"), filter(None, [part.without]), runtimes, what)
            if part.factor:
                self._check_factor((*path, "factor"), part, case)

    def check(self, path: KeyPath, part: Part) -> None:
        if not part.cases:
            remedy = "add `cases:` with the names of some of the study's cases."
            raise self._document.error(path, "it names no case.", remedy)
        self._check_cases(path, part, self._cases((*path, "cases"), part.cases))
        if part.stand_in:
            self._check_cases(path, part, self._cases((*path, "stand_in"), part.stand_in))
        self._cases((*path, "baseline"), filter(None, [part.baseline]))
