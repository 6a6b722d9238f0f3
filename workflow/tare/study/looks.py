"""How far each comparison with `blocks: auto` has come on a site.

The file only saves work: the `look` rule makes it again, the same, from the records.
"""

import json
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

from tare import layout
from tare.base.errors import TareError
from tare.base.files import replace_text
from tare.base.looks import LOOKS, look_holding
from tare.study.arms import DIAGNOSED, with_change
from tare.study.plan import Block, Comparison, Plan

AUTO = "auto"
FIRST_LOOK = LOOKS[0]
# In the design of a comparison that an earlier release brought to its end.
FINISHED = "finished"


@dataclass(frozen=True)
class Look:
    blocks: int
    # Why it gets no more blocks. Empty while it goes on.
    stopped: str = ""
    # A digest of all that this was decided from.
    basis: str = ""


def stored_blocks(comparison: Comparison) -> list[Block]:
    """Those that have a record, in order. A file counts only under the very name of a block."""
    names = {file.name for file in (layout.RAW / comparison.folder).glob("*-*.json")}
    prefixes = {name.partition("-")[0] for name in names}
    numbers = sorted({int(prefix) for prefix in prefixes if prefix.isdecimal()})
    blocks = (Block(comparison, number) for number in numbers)
    return [block for block in blocks if f"{block.file_stem}.json" in names]


def earlier_design(block: Block) -> Mapping[str, Any] | None:
    """The `design` in a block's record, if an earlier release wrote that."""
    with suppress(OSError, ValueError, AttributeError, TypeError, RecursionError):
        design = dict(json.loads(block.record.read_bytes()).get("design", {}))
        return None if "looks" in design else design
    return None


def looks_file(plan: Plan) -> Path:
    suffix = "" if plan.scale == "full" else f"@{plan.scale}"
    return layout.SITES / plan.site.label / "looks" / f"{plan.study}{suffix}.json"


def stored_looks(plan: Plan) -> dict[str, Look]:
    """By the id of the comparison."""
    file = looks_file(plan)
    try:
        stored = json.loads(file.read_bytes()) if file.exists() else {}
        return {key: Look(int(v["blocks"]), v["stopped"], v["basis"]) for key, v in stored.items()}
    except (ValueError, KeyError, TypeError, AttributeError):
        raise TareError(f"{file} is damaged.", "delete it; the records give it again.") from None


def store_looks(plan: Plan, looks: Mapping[Comparison, Look]) -> None:
    merged = stored_looks(plan) | {comparison.id: look for comparison, look in looks.items()}
    content = {key: asdict(look) for key, look in merged.items()}
    replace_text(looks_file(plan), json.dumps(content, indent=1) + "\n")


def _finished_earlier(blocks: Sequence[Block], look: Look | None) -> int:
    """The size at which an earlier release stopped, with its other looks and words. Else 0."""
    design = earlier_design(blocks[-1]) if blocks else None
    if not design or not design.get("auto") or (look and not look.stopped):
        return 0
    return len(blocks) if len(blocks) == blocks[-1].number else 0


def with_looks(plan: Plan) -> Plan:
    """With the sizes and the arms that the records so far call for."""
    if any(DIAGNOSED in comparison.design for comparison in plan.comparisons):
        plan = replace(plan, comparisons=list(map(with_change, plan.comparisons)))
    if not any(comparison.is_auto for comparison in plan.comparisons):
        return plan
    looks = stored_looks(plan)

    def at_its_look(each: Comparison) -> Comparison:
        blocks, look = stored_blocks(each), looks.get(each.id)
        design = {key: value for key, value in each.design.items() if key != FINISHED}
        if not plan.recheck and (size := _finished_earlier(blocks, look)):
            return replace(each, n_blocks=size, design={**design, FINISHED: True})
        highest = max(look.blocks if look else 0, blocks[-1].number if blocks else 0)
        return replace(each, n_blocks=look_holding(highest), design=design)

    return replace(plan, comparisons=[at_its_look(c) if c.is_auto else c for c in plan.comparisons])
