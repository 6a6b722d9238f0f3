"""The names under which `snakemake fetch` keeps what it has downloaded."""

import hashlib
import json
from pathlib import Path

from tare import layout


def download_path(kind: str, *request: str) -> Path:
    """Depends on what is asked for alone, so that the folder can be copied anywhere."""
    return layout.DOWNLOADS / kind / hashlib.sha256(json.dumps(request).encode()).hexdigest()[:16]
