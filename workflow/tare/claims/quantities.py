"""Spells a part of a claim out into the quantities that it is about."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cache, partial

from tare.analysis.contrasts import Row
from tare.claims.rows import NotMeasuredError, NotTestableError, Tables, rows_for
from tare.study.claim_spec import NATIVE, Claims, Pair, Part, matching, with_word

# Rows of separate comparisons, each with its weight.
Terms = Sequence[tuple[float, Row]]


@dataclass(frozen=True)
class Quantity:
    case: str
    runtime: str
    against: str
    terms: Terms
    # For a cause: the same quantity without it.
    left: Terms = ()

    @property
    def row(self) -> Row:
        return self.terms[0][1]


@dataclass
class Selection:
    quantities: list[Quantity] = field(default_factory=list)
    # Why the part cannot be tested, or not in full.
    obstacles: list[str] = field(default_factory=list)
    unmeasured: list[NotMeasuredError] = field(default_factory=list)
    stand_in: str = ""


def across_cases(quantities: Sequence[Quantity]) -> list[list[Quantity]]:
    """Groups that differ only in their case."""
    groups = defaultdict(list)
    for each in quantities:
        what = (each.row[name] for name in ("metric", "point", "unit", "scale"))
        groups[each.runtime, each.against, *what].append(each)
    return list(groups.values())


def _mean(alike: Sequence[Quantity]) -> Quantity:
    def averaged(terms: Sequence[Terms]) -> Terms:
        return [(weight / len(alike), row) for each in terms for weight, row in each]

    first = alike[0]
    name = first.case if len(alike) == 1 else f"the mean of {len(alike)} cases"
    terms, left = averaged([q.terms for q in alike]), averaged([q.left for q in alike])
    return Quantity(name, first.runtime, first.against, terms, left)


def _native_best(alike: Sequence[Quantity]) -> Quantity:
    choose = max if alike[0].row["better"] == "higher" else min
    return choose(alike, key=lambda each: each.row["native"])


class _Selector:
    def __init__(self, claims: Claims, tables: Tables, part: Part, unconfirmed: set[Pair]) -> None:
        self.claims, self.tables, self.part, self.unconfirmed = claims, tables, part, unconfirmed
        # A runtime that was left out is still one of those that the claim is about.
        pairs = dict.fromkeys([*tables.rows, *claims.planned])
        self.pairs = [p for p in pairs if p not in claims.arms_only]
        self.found = Selection()
        self._rows = cache(partial(rows_for, tables, part))

    def _cases(self, patterns: Sequence[str]) -> tuple[list[str], list[str]]:
        """Those that the study has here, and why it lacks others."""
        known = list(dict.fromkeys(case for case, _ in self.pairs))
        cases, reasons = [], []
        for pattern in patterns:
            lacking = matching(list(self.claims.lacking), pattern)
            reasons += [self.claims.lacking[name].rstrip(".") for name in lacking]
            cases += (matched := matching(known, pattern))
            if not matched and not lacking:
                where = "the logs have" if self.claims.are_for_logs else "this scale has"
                reasons.append(f"{where} no case '{pattern}'")
        return list(dict.fromkeys(cases)), reasons

    def _chosen_cases(self) -> list[str]:
        part, found = self.part, self.found
        if self.claims.are_for_logs and not part.logs:
            found.obstacles.append("the claim names no case of imported logs under `logs`")
            return []
        cases, reasons = self._cases(part.logs if self.claims.are_for_logs else part.cases)
        if reasons and part.stand_in and not self.claims.are_for_logs:
            others, lacks = self._cases(part.stand_in)
            if lacks:
                reasons += lacks
            else:
                found.stand_in = f"{', '.join(part.stand_in)} stands in, since {reasons[0]}"
                cases, reasons = others, []
        if part.baseline and (lacks := self._cases([part.baseline])[1]):
            cases, reasons = [], lacks
        if part.between and cases:
            cases = [case for case in cases if part.between[0] in case.split()]
            reasons += [] if cases else [f"this scale has no case with {part.between[0]}"]
        found.obstacles += reasons
        return cases

    def _runtimes(self, case: str, patterns: Sequence[str]) -> list[str]:
        own = [runtime for name, runtime in self.pairs if name == case]
        found = []
        for pattern in patterns:
            found += (matched := [NATIVE] if pattern.lower() == NATIVE else matching(own, pattern))
            if not matched:
                self.found.obstacles.append(f"{pattern} does not run {case} here")
        usual = [name for name in own if name not in ("control", NATIVE, self.part.without)]
        return list(dict.fromkeys(found)) if patterns else usual

    def _like(self, row: Row, pair: Pair) -> Row:
        for other in self._rows(pair):
            if all(other[name] == row[name] for name in ("metric", "point", "unit", "scale")):
                return other
        what = f"{row['metric']} {row['point']}".strip()
        raise NotTestableError(f"{' under '.join(pair)} has no {what}")

    def _without(self, pair: Pair) -> Pair:
        if self.part.without:
            return pair[0], self.part.without
        arm = self.claims.arms.get(pair, {}).get(self.part.factor)
        if arm is None:
            raise NotTestableError(f"{' under '.join(pair)} has no arm without {self.part.factor}")
        if arm in self.unconfirmed:
            raise NotTestableError(f"the records of {arm[1]} do not show {self.part.factor} gone")
        return arm

    def _quantities(self, case: str, runtime: str, against: str) -> Iterator[Quantity]:
        part = self.part
        if runtime == NATIVE:
            for row in self._rows((case, against)):
                yield Quantity(case, runtime, against, [(-1.0, row)])
            return
        for row in self._rows((case, runtime)):
            if part.between:
                later = with_word(case, *part.between)
                if later not in self.tables.cases:
                    raise NotTestableError(f"this scale has no case '{later}'")
                terms = [(1.0, self._like(row, (later, runtime))), (-1.0, row)]
                yield Quantity(f"{case} to {part.between[1]}", runtime, against, terms)
                continue
            other = [] if against == NATIVE else [(-1.0, self._like(row, (case, against)))]
            left = []
            if part.form == "cause":
                left = [(1.0, self._like(row, self._without((case, runtime)))), *other]
            yield Quantity(case, runtime, against, [(1.0, row), *other], left)

    def _add(self, case: str, runtime: str, against: str) -> None:
        try:
            self.found.quantities += list(self._quantities(case, runtime, against))
        except NotTestableError as error:
            self.found.obstacles.append(str(error))
        except NotMeasuredError as error:
            self.found.unmeasured.append(error)

    def select(self) -> Selection:
        part, found = self.part, self.found
        for case in self._chosen_cases():
            others = self._runtimes(case, part.against or [NATIVE])
            for runtime in self._runtimes(case, part.runtimes):
                for against in others:
                    if against != runtime:
                        self._add(case, runtime, against)
        if not found.obstacles and not found.unmeasured:
            metrics = [each.row["metric"] for each in found.quantities]
            absent = [name for name in part.metrics if not matching(metrics, name)]
            if not metrics:
                found.obstacles.append("it compares no runtime with another, or with native")
            elif absent:
                found.obstacles.append(f"none of its cases has the metric {absent[0]}")
        if part.over_cases != "each" and found.unmeasured:
            # With a case still to come, nothing is known of them all.
            found.quantities = []
        elif combine := {"mean": _mean, "native-best": _native_best}.get(part.over_cases):
            found.quantities = list(map(combine, across_cases(found.quantities)))
        return found


def select(claims: Claims, tables: Tables, part: Part, unconfirmed: set[Pair]) -> Selection:
    """`unconfirmed` are the arms whose records do not show the change that was meant."""
    return _Selector(claims, tables, part, unconfirmed).select()
