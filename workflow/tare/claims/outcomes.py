"""Whether a study's claims hold: claims.tsv, and claim_tests.tsv with every test behind it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import pandas as pd

from tare.analysis.contrasts import joint_flags
from tare.analysis.tables import rounded
from tare.analysis.verdicts import limits_of
from tare.claims import words
from tare.claims.quantities import Selection, across_cases, select
from tare.claims.rows import Tables
from tare.claims.tests import FAILS, HOLDS, NOT_TESTABLE, UNDECIDED, Test, run_test
from tare.study.claim_spec import Claim, Claims, Pair, Part

__all__ = ["FAILS", "HOLDS", "NOT_TESTABLE", "UNDECIDED"]

_SMOKE = "at smoke scale, the cases are not those that the claim names"
# A claim has the first of these that any of its tests has.
OUTCOMES = (NOT_TESTABLE, FAILS, UNDECIDED, HOLDS)
CLAIM_COLUMNS = ["id", "claim", "outcome", "reason", "paper", "ours", "form", "source", "flags"]
TEST_COLUMNS = [
    *("id", "part", "subject", "claimed", "case", "runtime", "against", "metric", "point", "unit"),
    *("n", "estimate", "low", "high", "level", "paper_low", "paper_high", "outcome", "flags"),
]


@dataclass(frozen=True)
class _Result:
    number: int
    part: Part
    test: Test
    outcome: str

    @property
    def rank(self) -> tuple[int, float]:
        """Lowest for the result that speaks most against the claim."""
        return OUTCOMES.index(self.outcome), self.test.slack

    @property
    def rows(self) -> list[Any]:
        return [row for _, row in (*self.test.quantity.terms, *self.test.quantity.left)]


@dataclass(frozen=True)
class _Judged:
    claim: Claim
    selections: Sequence[Selection]
    is_smoke: bool

    @cached_property
    def results(self) -> list[_Result]:
        family, results = sum(len(each.quantities) for each in self.selections), []
        for number, part in enumerate(self.claim.parts):
            own = self.selections[number].quantities
            for group in across_cases(own) if part.over_cases == "any" else ([q] for q in own):
                tests = (run_test(part, quantity, family, len(group)) for quantity in group)
                found = (_Result(number, part, test, test.outcome) for test in tests)
                best = max(found, key=lambda result: (result.outcome != FAILS, result.rank))
                results.append(replace(best, outcome=NOT_TESTABLE) if self.is_smoke else best)
        return sorted(results, key=lambda result: result.rank)

    @cached_property
    def reasons(self) -> dict[str, list[str]]:
        reasons = {
            NOT_TESTABLE: [text for each in self.selections for text in each.obstacles],
            FAILS: [],
            UNDECIDED: [str(error) for each in self.selections for error in each.unmeasured],
        }
        reasons[NOT_TESTABLE] += filter(None, (each.stand_in for each in self.selections))
        if self.is_smoke:
            return {NOT_TESTABLE: [_SMOKE, *reasons[NOT_TESTABLE]]}
        tell = {
            NOT_TESTABLE: words.untestable,
            FAILS: words.contradiction,
            UNDECIDED: words.doubt,
        }
        for result in self.results:
            if result.outcome != HOLDS:
                reasons[result.outcome].append(tell[result.outcome](result.part, result.test))
        return reasons

    @property
    def outcome(self) -> str:
        return next((outcome for outcome, reasons in self.reasons.items() if reasons), HOLDS)

    def _reason(self) -> str:
        outcome = self.outcome
        reasons = self.reasons.get(outcome, [])
        tested = [result.outcome for result in self.results if result.outcome != NOT_TESTABLE]
        counts = {"holding": HOLDS, "contradicting": FAILS, "undecided": UNDECIDED}
        tally = ", ".join(f"{tested.count(o)} {word}" for word, o in counts.items() if o in tested)
        if outcome == NOT_TESTABLE:
            stands_in = any(each.stand_in for each in self.selections)
            rest = "tests with the stand-in" if stands_in else "tests of the rest"
            parts = [words.listed(reasons), tally and f"{rest}: {tally}"]
        else:
            parts = [*reasons[:1], f"tests: {tally}" if reasons and len(tested) > 1 else ""]
        return "; ".join(filter(None, parts))

    def row(self) -> dict[str, Any]:
        claim, paper, ours = self.claim, [], []
        for number, part in enumerate(claim.parts):
            if part.paper:
                paper.append(f"{words.subject(part)}: {words.paper(part)}")
            if own := [result for result in self.results if result.number == number]:
                among = f" (least favourable of {len(own)})" if len(own) > 1 else ""
                ours.append(f"{words.subject(part)}: {words.ours(own[0].test)}{among}")
        return {
            "id": claim.id,
            "claim": claim.text,
            "outcome": self.outcome,
            "reason": self._reason(),
            "paper": "; ".join(paper),
            "ours": "; ".join(ours),
            "form": ",".join(dict.fromkeys(part.form for part in claim.parts)),
            "source": claim.source,
            "flags": joint_flags([row for result in self.results for row in result.rows]),
        }

    def test_rows(self) -> Iterator[dict[str, Any]]:
        """By part, the least favourable test first. A part without tests has one empty row."""
        for number, part in enumerate(self.claim.parts):
            shared = {"id": self.claim.id, "part": str(number + 1), "unit": part.unit, "n": 0}
            shared |= {"subject": words.subject(part), "claimed": words.claimed(part)}
            if part.paper:
                shared |= {"paper_low": part.paper[0], "paper_high": part.paper[-1]}
            own = [result for result in self.results if result.number == number]
            if not own:
                is_open = not self.selections[number].obstacles
                yield shared | {"outcome": UNDECIDED if is_open else NOT_TESTABLE}
            for result in own:
                test, quantity = result.test, result.test.quantity
                yield shared | {
                    **{name: getattr(quantity, name) for name in ("case", "runtime", "against")},
                    **{name: quantity.row[name] for name in ("metric", "point")},
                    **dict(zip(("estimate", "low", "high"), limits_of(test.amount), strict=True)),
                    "unit": words.unit_of(test),
                    "n": test.amount["n"],
                    "level": test.amount["level"],
                    "outcome": result.outcome,
                    "flags": joint_flags([*result.rows, test.amount]),
                }


def _unconfirmed(claims: Claims, explanation: pd.DataFrame | None) -> set[Pair]:
    rows = [] if explanation is None else explanation.to_dict("records")
    return {
        arm
        for row in rows
        if row["verdict"] == "unconfirmed"
        and (arm := claims.arms.get((row["case"], row["runtime"]), {}).get(row["factor"]))
    }


def _judged(claims: Claims, tables: Tables, unconfirmed: set[Pair]) -> list[_Judged]:
    return [
        _Judged(
            claim, [select(claims, tables, p, unconfirmed) for p in claim.parts], claims.is_smoke
        )
        for claim in claims.all
    ]


def claim_tables(
    claims: Claims,
    overhead: pd.DataFrame,
    measurements: pd.DataFrame,
    comparisons: pd.DataFrame,
    explanation: pd.DataFrame | None = None,
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """One row for each claim, and one for each of their tests, from the tables of one site."""
    tables = Tables(overhead, measurements, comparisons)
    judged = _judged(claims, tables, _unconfirmed(claims, explanation))
    tests = pd.DataFrame([row for each in judged for row in each.test_rows()], columns=TEST_COLUMNS)
    return pd.DataFrame([each.row() for each in judged], columns=CLAIM_COLUMNS), rounded(tests)


def undecided_comparisons(
    claims: Claims, overhead: pd.DataFrame, measurements: pd.DataFrame, comparisons: pd.DataFrame
) -> set[Pair]:
    """The cases and runtimes of which more blocks could decide a claim."""
    found: set[Pair] = set()
    for each in _judged(claims, Tables(overhead, measurements, comparisons), set()):
        if each.outcome == UNDECIDED:
            found.update(error.pair for part in each.selections for error in part.unmeasured)
            rows = (row for r in each.results if r.outcome == UNDECIDED for row in r.rows)
            found.update((row["case"], row["runtime"]) for row in rows)
    return found
