"""Which comparisons with `blocks: auto` go on to their next look, within what is left."""

import math
from collections.abc import Mapping, Sequence

from tare.analysis.stopping import Decision
from tare.budget.allotment import Candidate, choose

# A case's name and a runtime's.
Pair = tuple[str, str]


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
    chosen: dict[Pair, int] = {}
    # A look that was begun, or a first one, gives nothing until it is whole.
    for state in ("unfinished", "go-on"):
        looks, candidates = [], []
        for each in sorted(decisions, key=lambda each: (each.case, each.runtime)):
            pair = each.case, each.runtime
            weight = 1.0 if state == "unfinished" else (weights or {}).get(pair, 1.0)
            if each.state == state and each.next_look:
                blocks = each.next_look - each.done
                looks.append((pair, each.next_look))
                candidates.append(
                    Candidate(blocks, blocks * seconds_per_block[pair], weight * each.chance)
                )
        picked = sorted(choose(candidates, seconds_left))
        chosen |= dict(looks[index] for index in picked)
        seconds_left -= sum(candidates[index].cost for index in picked)
    return chosen
