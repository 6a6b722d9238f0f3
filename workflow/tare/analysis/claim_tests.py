"""Whether one quantity bears a claim out, and how strongly it speaks against it."""

import math
from dataclasses import dataclass, replace

from scipy.special import stdtr, stdtrit

from tare.analysis.claim_quantities import Quantity, Terms
from tare.analysis.contrasts import contrast, joint_flags
from tare.analysis.verdicts import AWAITING_RUNS, MIN_BLOCKS, SIGNIFICANCE
from tare.study.claim_spec import Part

# A factor is the cause if it accounts for more than this share of the cost.
_CAUSAL_SHARE = 0.5


@dataclass(frozen=True)
class Amount:
    """An estimate with its limits: in percent for a ratio, else in the metric's unit."""

    estimate: float
    limits_90: tuple[float, float]
    limits_95: tuple[float, float]
    df: float
    n: int
    is_ratio: bool

    @classmethod
    def of(cls, terms: Terms) -> "Amount":
        (weight, row), is_ratio = terms[0], terms[0][1]["scale"] == "ratio"
        found = row if len(terms) == 1 and weight == 1 else contrast(terms)
        names = (
            ("overhead_pct", "ci_low", "ci_high") if is_ratio else ("diff", "diff_low", "diff_high")
        )
        estimate, low, high = (found[name] for name in names)
        limits_90 = found["low_90"], found["high_90"]
        return cls(estimate, limits_90, (low, high), found["df"], found["n"], is_ratio)

    def _level(self, value: float) -> float:
        return math.log1p(value / 100) if self.is_ratio else value

    def p_beyond(self, limit: float, sign: int) -> float:
        """Small if the true value is surely above (`sign` 1) or below (-1) the limit.

        It is taken from the interval's width, and so allows for all that the interval does.
        """
        if math.isinf(limit):
            return float(sign * limit > 0)
        centre = self._level(self.estimate)
        width = abs(self._level(self.limits_90[sign < 0]) - centre)
        distance = sign * (centre - self._level(limit))
        if width == 0:
            return float(distance <= 0)
        return float(stdtr(self.df, -distance / width * stdtrit(self.df, 1 - SIGNIFICANCE)))

    def p_inside(self, margin: float) -> float:
        if math.isnan(margin) or (self.is_ratio and margin >= 100):
            return 1.0
        return max(self.p_beyond(-margin, 1), self.p_beyond(margin, -1))


@dataclass(frozen=True)
class Test:
    quantity: Quantity
    amount: Amount
    # The range in which the claim puts the amount.
    over: float
    under: float
    # The confidence of the interval that must lie in that range, in percent.
    level: int
    holds: bool = False
    # Small if the data contradict the claim, and the words for how they do.
    p_against: float = math.nan
    objection: str = ""
    # For a cause: the cost to be explained, and whether there is surely none.
    total: Amount | None = None
    is_moot: bool = False
    # Whether the interval would do, but too few runs were made to rule out rare stalls.
    awaits_runs: bool = False

    @property
    def limits(self) -> tuple[float, float]:
        return self.amount.limits_90 if self.level == 90 else self.amount.limits_95

    @property
    def slack(self) -> float:
        """How far inside the claimed range the estimate lies."""
        return min(self.amount.estimate - self.over, self.under - self.amount.estimate)


def _bound(quantity: Quantity, terms: Terms, over: float, under: float) -> Test:
    test = Test(quantity, amount := Amount.of(terms), over, under, 90)
    if amount.n < MIN_BLOCKS:
        return test
    low, high = amount.limits_90
    p_against = min(amount.p_beyond(under, 1), amount.p_beyond(over, -1))
    holds = over < low and high < under
    return replace(test, holds=holds, p_against=p_against, objection="is outside the claimed range")


def _signed(quantity: Quantity, terms: Terms, sign: int, margin: float) -> Test:
    """That the amount is above zero, or with a `sign` of -1 below it."""
    claimed = (0.0, math.inf) if sign > 0 else (-math.inf, 0.0)
    test = Test(quantity, amount := Amount.of(terms), *claimed, 95)
    if amount.n < MIN_BLOCKS:
        return test
    if sign * amount.limits_95[sign < 0] > 0:
        return replace(test, holds=True, p_against=1.0)
    p_against, objection = min(
        (amount.p_inside(margin), "is inside the margin"),
        (2 * amount.p_beyond(0, -sign), "goes the other way"),
    )
    return replace(test, p_against=p_against, objection=objection)


def _combined(*weighted: tuple[float, Terms]) -> Terms:
    """A row that occurs twice becomes one term, since it is not independent of itself."""
    rows = {id(row): row for _, terms in weighted for _, row in terms}
    weights = dict.fromkeys(rows, 0.0)
    for factor, terms in weighted:
        for weight, row in terms:
            weights[id(row)] += factor * weight
    return [(weights[key], row) for key, row in rows.items()]


def _cause(quantity: Quantity, sign: int, margin: float) -> Test:
    whole, left = quantity.terms, quantity.left
    total = _signed(quantity, whole, sign, margin)
    removed = _signed(quantity, _combined((1, whole), (-1, left)), sign, margin)
    test = replace(removed, total=total.amount)
    if not total.holds or removed.amount.n < MIN_BLOCKS:
        is_moot = total.p_against < SIGNIFICANCE
        return replace(test, holds=False, p_against=math.nan, is_moot=is_moot)
    excess = _combined((sign * (1 - _CAUSAL_SHARE), whole), (-sign, left))
    most = _bound(quantity, excess, 0, math.inf)
    if most.p_against < SIGNIFICANCE <= removed.p_against:
        test = replace(test, objection="is less than half")
    p_against = min(removed.p_against, most.p_against)
    return replace(test, holds=removed.holds and most.holds, p_against=p_against)


def run_test(part: Part, quantity: Quantity) -> Test:
    margin = part.margin or quantity.row["margin"]
    if part.form == "bound":
        over = -math.inf if part.over is None else part.over
        under = math.inf if part.under is None else part.under
        test = _bound(quantity, quantity.terms, over, under)
        flags = joint_flags([row for _, row in quantity.terms])
        if test.holds and part.under is not None and AWAITING_RUNS in flags:
            return replace(test, holds=False, awaits_runs=True)
        return test
    if part.form == "cause":
        return _cause(quantity, 1 if part.explains == "cost" else -1, margin)
    return _signed(quantity, quantity.terms, -1 if part.direction == "shrinks" else 1, margin)
