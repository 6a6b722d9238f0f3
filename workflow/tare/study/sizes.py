"""The numbers of blocks that `tare plan --budget` fixed for a study on a site."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import yaml

from tare import layout
from tare.errors import TareError
from tare.files import replace_text
from tare.ids import spec_id
from tare.study.document import load_document
from tare.study.plan import Comparison
from tare.study.validation import Schema, checked

_BLOCK = {"type": "integer", "minimum": 1}
_SIZE: Schema = {
    "type": "object",
    "required": ["blocks"],
    "additionalProperties": False,
    "properties": {
        "comparison": {"type": "string"},
        "blocks": _BLOCK,
        "pilot": {"type": "array", "items": _BLOCK, "default": []},
    },
}
_SCHEMA: Schema = {"type": "object", "additionalProperties": _SIZE}
_HEADING = "# Made by `tare plan --budget`, and used by snakemake. Delete it to use the study's.\n"


@dataclass(frozen=True)
class Size:
    blocks: int
    # The blocks whose variance the size was chosen from.
    pilot: Sequence[int] = ()


def sizes_file(site: str, study: str, scale: str) -> Path:
    """Beside the site's facts: it belongs to the records, and is copied with them."""
    suffix = "" if scale == "full" else f"@{scale}"
    return layout.SITES / site / "plans" / f"{study}{suffix}.yaml"


def write_sizes(file: Path, sizes: Mapping[Comparison, Size]) -> None:
    content = {
        spec_id(each.spec): {"comparison": str(each), "blocks": s.blocks, "pilot": list(s.pilot)}
        for each, s in sizes.items()
    }
    text = yaml.safe_dump(content, sort_keys=False, default_flow_style=None, allow_unicode=True)
    try:
        replace_text(file, _HEADING + text)
    except OSError as error:
        raise TareError(
            f"cannot write {file}: {error.strerror}.", "check the folder's permissions and space."
        ) from None


def with_sizes(comparisons: Sequence[Comparison], file: Path) -> list[Comparison]:
    """A comparison that the file does not know keeps the study's number of blocks."""
    try:
        sizes = checked(load_document(file), _SCHEMA) if file.exists() else {}
    except TareError as error:
        raise TareError(
            error.cause, "run `tare plan --budget` again, or delete the file."
        ) from None

    def sized(each: Comparison) -> Comparison:
        if not (size := sizes.get(spec_id(each.spec))):
            return each
        return replace(
            each, n_blocks=size["blocks"], design={**each.design, "pilot": size["pilot"]}
        )

    return [sized(each) for each in comparisons]
