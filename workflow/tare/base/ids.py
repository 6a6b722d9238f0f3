"""The ids of cases and records."""

import hashlib
import json
from collections.abc import Mapping
from typing import Any


def spec_id(spec: Mapping[str, Any]) -> str:
    """The hash of a canonical spec. Changing this would orphan every stored record."""
    canonical = json.dumps(spec, sort_keys=True, separators=(",", ":"))
    return hashlib.sha256(canonical.encode()).hexdigest()[:16]
