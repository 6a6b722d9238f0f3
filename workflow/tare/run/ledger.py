"""What has become of each block of a batch. Only one process at a time writes a batch's file."""

import json
import os
from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any, Literal

from tare import machine
from tare.base.clock import utc
from tare.base.errors import TareError
from tare.base.files import replace_text
from tare.records.evidence import likeness, store_evidence
from tare.run.folder import Call, read_json
from tare.study.batches import Batch
from tare.study.plan import Block

LIKE_FAILURES_TO_STOP = 2

Outcome = Literal["running", "measured", "failed", "skipped"]


@dataclass
class Entry:
    comparison: str
    number: int
    outcome: Outcome
    cause: str = ""
    remedy: str = ""
    # The name of the error's type.
    failure: str = ""
    # Node-seconds: spent, or set aside for it while it runs.
    cost: float = 0
    started: str = ""
    runner: dict[str, Any] = field(default_factory=dict)


def _entries(file: Path) -> dict[str, Entry]:
    return {key: Entry(**stored) for key, stored in read_json(file).items()}


# A batch's file changes no more once it has its receipt.
_closed: dict[Path, dict[str, Entry]] = {}


def all_entries(call: Call, runtime: str = "*") -> Iterator[Entry]:
    """A process reads each finished batch's file only once."""
    for file in call.folder.glob(f"ledgers/{runtime}/*.json"):
        if (entries := _closed.get(file)) is None:
            is_closed = (call.folder / "receipts" / file.parent.name / file.stem).exists()
            entries = _entries(file)
            if is_closed:
                _closed[file] = entries
        yield from entries.values()


def repeated_failures(call: Call, runtime: str = "*") -> dict[str, TareError]:
    """The comparisons, by id, that have failed twice with one cause, and so stop for this call."""
    counts: Counter[tuple[str, str]] = Counter()
    stopped = {}
    for entry in all_entries(call, runtime):
        if entry.outcome == "failed":
            counts[key := (entry.comparison, likeness(entry.cause))] += 1
            if counts[key] >= LIKE_FAILURES_TO_STOP:
                stopped[entry.comparison] = TareError(entry.cause, entry.remedy)
    return stopped


class Ledger:
    def __init__(self, call: Call, batch: Batch) -> None:
        self.call, self.batch = call, batch
        self.file = call.folder / f"ledgers/{batch.runtime}/{batch.number}.json"
        self.entries = _entries(self.file)

    def _save(self) -> None:
        replace_text(self.file, json.dumps({k: asdict(v) for k, v in self.entries.items()}))

    @property
    def open_blocks(self) -> list[Block]:
        return [block for block in self.batch.blocks if block.id not in self.entries]

    @property
    def running(self) -> Block | None:
        ids = {key for key, entry in self.entries.items() if entry.outcome == "running"}
        return next((block for block in self.batch.blocks if block.id in ids), None)

    def _entry(self, block: Block) -> Entry:
        return self.entries.setdefault(
            block.id, Entry(block.comparison.id, block.number, "running")
        )

    def start(self, block: Block) -> None:
        entry = self._entry(block)
        entry.started = utc()
        entry.runner = {"host": machine.host_name(), "pid": os.getpid()}
        entry.runner["slurm_job"] = os.environ.get("SLURM_JOB_ID")
        self._save()

    def charge(self, block: Block, node_seconds: float) -> None:
        self._entry(block).cost = node_seconds
        self._save()

    def reopen(self, block: Block) -> None:
        del self.entries[block.id]
        self._save()

    def settle(self, block: Block, outcome: Outcome, error: TareError | None = None) -> None:
        entry = self._entry(block)
        entry.outcome = outcome
        if error:
            entry.cause, entry.remedy = error.cause, error.remedy
            entry.failure = type(error).__name__
        self._save()

    def fail(self, block: Block, error: TareError, seen: Mapping[str, Any] | None = None) -> None:
        """Unless its record was published after all. `seen` is the driver's own account."""
        if block.record.exists():
            self.settle(block, "measured")
            return
        entry = self._entry(block)
        # On a full disk, the ledger is all the evidence there can be.
        with suppress(OSError):
            known = {"allocation": entry.runner, "started": entry.started or utc()}
            store_evidence(block, error, seen or known)
        self.settle(block, "failed", error)

    def close(self) -> None:
        replace_text(self.call.receipt(self.batch), "")
