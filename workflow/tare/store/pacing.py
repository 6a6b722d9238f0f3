"""What the calibration of `rounds: auto` chose. The first choice holds for all later blocks."""

import json
from collections.abc import Callable
from dataclasses import asdict
from pathlib import Path
from typing import Any

from tare import layout
from tare.errors import TareError
from tare.files import write_once
from tare.study.pacing import RoundSize
from tare.study.plan import Comparison


def _folder(comparison: Comparison) -> Path:
    site, case, _ = comparison.folder.parts
    return layout.SITES / site / "pacing" / case


def _settled(file: Path, choose: Callable[[], Any]) -> Any:
    if not file.exists():
        # Another job may have been quicker, and then its choice is read.
        write_once(file, json.dumps(choose()) + "\n")
    try:
        return json.loads(file.read_bytes())
    except ValueError:
        raise _damaged(file) from None


def _damaged(file: Path) -> TareError:
    return TareError(f"{file} is damaged.", "delete it, and the next block calibrates anew.")


def _size_file(comparison: Comparison) -> Path:
    return _folder(comparison) / "size.json"


def has_round_size(comparison: Comparison) -> bool:
    return _size_file(comparison).exists()


def round_size(comparison: Comparison, choose: Callable[[], RoundSize]) -> RoundSize:
    """One for the case, so that all its runtimes do the same work."""
    file = _size_file(comparison)
    match _settled(file, lambda: asdict(choose())):
        case {"parameters": dict(parameters), "pieces": int(pieces), "seconds": float(seconds)}:
            return RoundSize(parameters, pieces, seconds)
    raise _damaged(file)


def round_count(comparison: Comparison, choose: Callable[[], int]) -> int:
    file = _folder(comparison) / f"rounds-{comparison.runtime.name}.json"
    match _settled(file, choose):
        case int(count) if count > 0:
            return count
    raise _damaged(file)
