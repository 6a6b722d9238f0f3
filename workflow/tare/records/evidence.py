"""What a failed block leaves under results/failed."""

import json
import re
import secrets
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from tare import layout
from tare.base.clock import utc
from tare.base.errors import TareError
from tare.records import record
from tare.study.plan import Block


def store_evidence(block: Block, error: TareError, content: Mapping[str, Any]) -> Path:
    now = utc()
    name = f"{block.file_stem}-{re.sub('[-:]', '', now[:19])}-{secrets.token_hex(2)}.json"
    path = layout.FAILED / block.comparison.folder / name
    outcome = {"cause": error.cause, "remedy": error.remedy, "failed": now}
    outcome["failure"] = type(error).__name__
    site = block.comparison.site.label
    record.publish(path, record.new_record("failed", site, block.spec, **outcome, **content))
    return path


def failure_in(evidence: Path) -> TareError:
    try:
        content = json.loads(evidence.read_bytes())
        return TareError(str(content["cause"]), str(content["remedy"]))
    except (OSError, ValueError, KeyError, TypeError):
        return TareError("its evidence cannot be read.")


def likeness(cause: str) -> str:
    """Equal for causes that differ only in times, process ids, hosts, tokens or the side.

    A command that fails on both sides is reported for whichever went first, which is random.
    """
    return re.sub(r"\w*\d\w*|(native|runtime) run|run under the runtime", "#", cause)
