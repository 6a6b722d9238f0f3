"""Which comparisons with `blocks: auto` go on to their next look, within what is left."""

import math
from collections.abc import Mapping, Sequence

from tare.analysis.budget.allotment import Candidate, choose
from tare.analysis.stopping import Decision

# A case's name and a runtime's.
Pair = tuple[str, str]

# The share of what is left that one pass spends. Spending all would buy poor chances now, and
# leave nothing for the good ones that this pass uncovers.
_INSTALMENT = 1 / 2
# What is left goes in one pass once it is under this share of what was spent.
_REMNANT = 0.05


def next_looks(
    decisions: Sequence[Decision],
    seconds_per_block: Mapping[Pair, float],
    seconds_left: float = math.inf,
    weights: Mapping[Pair, float] | None = None,
) -> dict[Pair, int]:
    """The number of blocks to measure up to, for those that go on now. Empty when all is done.

    Only whole looks are chosen, and together they cost at most `seconds_left`. Call it again once
    they are measured: a comparison that was passed over may then have its turn.
    """
    ordered = sorted(decisions, key=lambda each: (each.case, each.runtime))
    spent = sum(each.done * seconds_per_block.get((each.case, each.runtime), 0) for each in ordered)
    chosen: dict[Pair, int] = {}
    # A look that was begun, or a first one, gives nothing until it is whole.
    for state in ("unfinished", "go-on"):
        looks, candidates = [], []
        for each in ordered:
            pair = each.case, each.runtime
            weight = 1.0 if state == "unfinished" else (weights or {}).get(pair, 1.0)
            if each.state == state and each.next_look:
                blocks = each.next_look - each.done
                looks.append((pair, each.next_look))
                # Reserved as well: what it is likely to need after that look.
                reserved = max(blocks, each.blocks_ahead or 0) * seconds_per_block[pair]
                candidates.append(Candidate(blocks, reserved, weight * each.chance))
        instalment = max(_INSTALMENT * seconds_left, min(seconds_left, _REMNANT * spent))
        picked = choose(candidates, instalment) if state == "go-on" else set()
        for index in sorted(picked or choose(candidates, seconds_left)):
            chosen.update([looks[index]])
            seconds_left -= candidates[index].cost
    return chosen
