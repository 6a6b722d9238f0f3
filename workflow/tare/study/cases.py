"""Which of a study's cases are one, and which are twins: the same work, read in another way."""

import re
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from tare.study.case import Case
from tare.study.entries import Entry

# Estimates and wishes, of which the largest serves every entry that asks for the work.
_LARGEST = ("run_time", "timeout", "memory", "weight")


def _reading(case: Case) -> tuple[object, ...]:
    return case.margin, case.absolute_margin, case.workload.parameters.get("metrics")


class Cases:
    def __init__(self) -> None:
        self._by_name: dict[str, Case] = {}
        self._entries: dict[str, Entry] = {}
        self._names_by_id: dict[str, list[str]] = {}
        self._slugs: set[str] = set()

    def _same_as(self, entry: Entry, case: Case) -> Case | None:
        for known in (self._by_name[name] for name in self._names_by_id.get(case.id, ())):
            if known.inputs != case.inputs:
                raise entry.document.error(
                    entry.path,
                    f"{case.inputs[0]} has the same name as another input.",
                    "give each a label under `inputs` in the site file.",
                )
            is_named_apart = entry.given.get("name") and entry is not self._entries[known.name]
            if _reading(known) == _reading(case) and (
                known.name == case.name or not is_named_apart
            ):
                return known
        return None

    def add(self, entry: Entry, case: Case) -> str:
        """Returns the name that it goes by."""
        if known := self._same_as(entry, case):
            self._by_name[known.name] = _serving(known, case, explain=known.explain or case.explain)
            return known.name
        if case.name in self._by_name:
            cause = f"another case is called '{case.name}'."
            raise entry.document.error(entry.path, cause, "give each its own `name`.")
        slug = re.sub(r"[^A-Za-z0-9.]+", "-", case.name).strip(".-")[:80]
        while not slug or slug in self._slugs:
            slug += case.id[:8]
        self._slugs.add(slug)
        self._by_name[case.name], self._entries[case.name] = replace(case, slug=slug), entry
        self._names_by_id.setdefault(case.id, []).append(case.name)
        return case.name

    def by_name(self) -> Mapping[str, Case]:
        """Whichever of some twins is measured, its runs keep and check what all of them read."""
        cases = dict(self._by_name)
        for names in (names for names in self._names_by_id.values() if names[1:]):
            twins = [self._by_name[name] for name in names]
            for case in twins:
                others = [each.workload.parameters for each in twins if each is not case]
                cases[case.name] = _serving(case, *twins, also_read_with=others)
        return cases


def _serving(case: Case, *others: Case, **changes: Any) -> Case:
    given = {key: [getattr(each, key) for each in (case, *others)] for key in _LARGEST}
    largest = {key: max(filter(None, values), default=values[0]) for key, values in given.items()}
    return replace(case, **largest, **changes)
