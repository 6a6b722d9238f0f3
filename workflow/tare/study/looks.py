"""How far each comparison with `blocks: auto` has come on a site.

The file only saves work: the `look` rule makes it again, the same, from the records.
"""

import json
from collections.abc import Mapping
from dataclasses import asdict, dataclass, replace
from pathlib import Path

from tare import layout
from tare.errors import TareError
from tare.files import replace_text
from tare.ids import spec_id
from tare.looks import LOOKS, look_holding
from tare.study.plan import Comparison, Plan

AUTO = "auto"
FIRST_LOOK = LOOKS[0]


@dataclass(frozen=True)
class Look:
    blocks: int
    # Why it gets no more blocks. Empty while it goes on.
    stopped: str = ""
    # The settings under which that was decided.
    basis: str = ""


def looks_file(plan: Plan) -> Path:
    suffix = "" if plan.scale == "full" else f"@{plan.scale}"
    return layout.SITES / plan.site.label / "looks" / f"{plan.study}{suffix}.json"


def basis_of(plan: Plan, comparison: Comparison) -> str:
    margins = [comparison.case.margin, comparison.case.absolute_margin]
    return spec_id({"settings": [*margins, plan.interval, plan.budget, repr(plan.claims.all)]})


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


def with_looks(plan: Plan) -> Plan:
    if not any(comparison.is_auto for comparison in plan.comparisons):
        return plan
    looks = stored_looks(plan)

    def at_its_look(each: Comparison) -> Comparison:
        design = {key: value for key, value in each.design.items() if key != "pilot"}
        stored = (layout.RAW / each.folder).glob("[0-9][0-9][0-9]-*.json")
        numbers = [int(file.name[:3]) for file in stored]
        highest = max([looks.get(each.id, Look(FIRST_LOOK)).blocks, *numbers])
        return replace(each, n_blocks=look_holding(highest), design=design)

    return replace(plan, comparisons=[at_its_look(c) if c.is_auto else c for c in plan.comparisons])


def is_settled(plan: Plan, comparison: Comparison, looks: Mapping[str, Look]) -> bool:
    look = looks.get(comparison.id)
    return bool(look and look.stopped and look.basis == basis_of(plan, comparison))
