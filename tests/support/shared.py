"""Other people's files, which lie beside the checkout and are never part of it."""

import os
from pathlib import Path

import pytest

SHARED = Path(__file__).resolve().parents[3] / "shared"


def need_shared(name):
    """The path of a file or folder there. Without it, the test is skipped, or fails in CI."""
    path = SHARED / name
    if not path.exists():
        # A corpus that was moved or renamed would otherwise turn its tests off in silence.
        if SHARED.is_dir() and os.environ.get("CI", "").lower() in ("true", "1"):
            pytest.fail(f"{SHARED} is there, but {name} is not in it")
        pytest.skip(f"{path} is not here")
    return path
