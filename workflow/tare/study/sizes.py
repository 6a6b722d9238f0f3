"""The sizes of comparisons that an earlier release measured. An upgrade alone starts no job."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from tare import layout
from tare.base.errors import TareError
from tare.base.looks import USUAL_BLOCKS
from tare.study.document import load_document
from tare.study.looks import earlier_design, stored_blocks
from tare.study.plan import Comparison
from tare.study.validation import Schema, checked

_EARLIER_USUAL_BLOCKS = 10
_SIZE: Schema = {
    "type": "object",
    "required": ["blocks"],
    "additionalProperties": False,
    "properties": {
        "comparison": {"type": "string"},
        "blocks": {"type": "integer", "minimum": 1},
        "pilot": {"type": "array", "items": {"type": "integer"}, "default": []},
    },
}
_SCHEMA: Schema = {"type": "object", "additionalProperties": _SIZE}


def _usual_size(comparison: Comparison) -> int:
    blocks = stored_blocks(comparison)
    if not blocks or (design := earlier_design(blocks[0])) is None:
        return USUAL_BLOCKS
    planned, highest = design.get("n_planned"), blocks[-1].number
    planned = planned if isinstance(planned, int) else _EARLIER_USUAL_BLOCKS
    is_topped_up = highest > planned and earlier_design(blocks[-1]) is None
    return USUAL_BLOCKS if is_topped_up else max(planned, highest)


def sizes_file(site: str, study: str, scale: str) -> Path:
    """Where release 79639ba's `tare plan --budget` fixed sizes, in place of the study's."""
    suffix = "" if scale == "full" else f"@{scale}"
    return layout.SITES / site / "plans" / f"{study}{suffix}.yaml"


def with_sizes(comparisons: Sequence[Comparison], file: Path) -> list[Comparison]:
    try:
        sizes = checked(load_document(file), _SCHEMA) if file.exists() else {}
    except TareError as error:
        raise TareError(error.cause, "delete the file, to use the study's `blocks`.") from None

    def sized(each: Comparison) -> Comparison:
        if each.id in sizes and not each.is_auto:
            return replace(each, n_blocks=sizes[each.id]["blocks"])
        return replace(each, n_blocks=_usual_size(each)) if each.design.get("usual") else each

    return [sized(each) for each in comparisons]
