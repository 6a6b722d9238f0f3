"""Whether one quantity bears a claim out: its one interval against the claimed range."""

import math
from dataclasses import dataclass, replace

from tare.analysis.contrasts import Row, contrast
from tare.analysis.verdicts import MIN_LAUNCHES, limits_of
from tare.claims.quantities import Quantity, Terms
from tare.study.claim_spec import Part

HOLDS, FAILS, UNDECIDED, NOT_TESTABLE = "holds", "does-not-hold", "undecided", "not-testable"
# A factor is the cause if it accounts for more than this share of the cost.
_CAUSAL_SHARE = 0.5


@dataclass(frozen=True)
class Test:
    quantity: Quantity
    # As `contrast` gives it.
    amount: Row
    # The range in which the claim puts the amount.
    over: float
    under: float
    outcome: str
    # How the data contradict the claim, or why they cannot test it.
    objection: str = ""
    # For a cause: the cost to be explained, and whether there is surely none.
    total: Row | None = None
    is_moot: bool = False

    @property
    def slack(self) -> float:
        """How far inside the claimed range the estimate lies."""
        estimate = limits_of(self.amount)[0]
        return min(estimate - self.over, self.under - estimate)


def _outcome(amount: Row, over: float, under: float) -> str:
    _, low, high = limits_of(amount)
    # An end counts only if no unseen stall or failed launch could move it.
    if amount["failures"] or amount["n_launches"] < MIN_LAUNCHES:
        low, high = -math.inf if amount["is_contrast"] else low, math.inf
    if (over < low or over == -math.inf) and (high < under or under == math.inf):
        return HOLDS
    if low > under or high < over:
        return FAILS
    return NOT_TESTABLE if amount["failures"] else UNDECIDED


@dataclass(frozen=True)
class _Tester:
    part: Part
    quantity: Quantity
    # The number of the claim's tests.
    family: int
    # The number of tests, this one among them, of which one is enough for the claim.
    alternatives: int

    @property
    def margin(self) -> float:
        return float(self.part.margin or self.quantity.row["margin"])

    def bound(self, terms: Terms, over: float, under: float) -> Test:
        settings = {"is_contrast": True} if self.part.between_points else {}
        amount = contrast(terms, 1, **settings)
        if amount["obstacle"]:
            return Test(self.quantity, amount, over, under, NOT_TESTABLE, amount["obstacle"])
        # That all of many tests say one thing needs no allowance. That any one does, does.
        chances = {FAILS: self.family, HOLDS: self.alternatives}
        if (family := chances.get(_outcome(amount, over, under), 1)) > 1:
            amount = contrast(terms, family, **settings)
        outcome = _outcome(amount, over, under)
        objection = amount["failures"] if outcome == NOT_TESTABLE else ""
        return Test(self.quantity, amount, over, under, outcome, objection)

    def beyond_margin(self, terms: Terms, sign: int) -> Test:
        """That the amount is above the margin, or with a `sign` of -1 below minus the margin."""
        claimed = (self.margin, math.inf) if sign > 0 else (-math.inf, -self.margin)
        test = self.bound(terms, *claimed)
        if math.isnan(self.margin):
            return replace(test, outcome=NOT_TESTABLE, objection="The claim needs a `margin`.")
        if test.outcome != FAILS:
            return test
        _, low, high = limits_of(test.amount)
        is_reversed = high < -self.margin if sign > 0 else low > self.margin
        objection = "goes the other way" if is_reversed else "does not exceed the margin"
        return replace(test, objection=objection)

    def cause(self, sign: int) -> Test:
        whole, left = self.quantity.terms, self.quantity.left
        total = self.beyond_margin(whole, sign)
        test = replace(self.beyond_margin(_sum((1, whole), (-1, left)), sign), total=total.amount)
        if total.outcome == FAILS:
            return replace(test, outcome=NOT_TESTABLE, is_moot=True)
        if test.outcome == NOT_TESTABLE:
            return test
        if total.outcome != HOLDS:
            return replace(test, outcome=total.outcome, objection=total.objection)
        if test.outcome == FAILS:
            return test
        most = self.bound(_sum((sign * (1 - _CAUSAL_SHARE), whole), (-sign, left)), 0, math.inf)
        if most.outcome == FAILS:
            return replace(test, outcome=FAILS, objection="is less than half")
        return test if most.outcome == HOLDS else replace(test, outcome=UNDECIDED)


def _sum(*weighted: tuple[float, Terms]) -> Terms:
    """A row that occurs twice becomes one term, since it is not independent of itself."""
    rows = {id(row): row for _, terms in weighted for _, row in terms}
    weights = dict.fromkeys(rows, 0.0)
    for factor, terms in weighted:
        for weight, row in terms:
            weights[id(row)] += factor * weight
    return [(weights[key], row) for key, row in rows.items() if weights[key]] or [
        (0.0, row) for row in rows.values()
    ]


def run_test(part: Part, quantity: Quantity, family: int, alternatives: int) -> Test:
    tester = _Tester(part, quantity, family, alternatives)
    if part.form == "bound":
        over = -math.inf if part.over is None else part.over
        return tester.bound(quantity.terms, over, math.inf if part.under is None else part.under)
    if part.form == "cause":
        return tester.cause(1 if part.explains == "cost" else -1)
    return tester.beyond_margin(quantity.terms, -1 if part.direction == "shrinks" else 1)
