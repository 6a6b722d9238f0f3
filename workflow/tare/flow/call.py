"""One call of Snakemake: its frozen plan, and the receipts of its jobs.

A record is never a rule's output, because Snakemake deletes outputs before a job and after a
failed one. The `measure` rule's output is a receipt in the call's own folder instead.
"""

import fcntl
import json
import os
import pickle
import secrets
import time
from collections import Counter
from contextlib import suppress
from pathlib import Path
from typing import Any

from tare import layout, machine
from tare.errors import TareError
from tare.files import replace_text
from tare.store.evidence import likeness
from tare.study.plan import Block, Comparison, Plan
from tare.subprocesses import remove_tree

# Slurm passes it on, so that a job uses its call's plan even if the study was edited since.
CALL_VARIABLE = "TARE_CALL"
LIKE_FAILURES_TO_STOP = 2
_KEPT_FOR_SECONDS = 30 * 86400


class Call:
    def __init__(self, name: str, plan: Plan) -> None:
        self.name, self.plan = name, plan
        self.folder = layout.CALLS / name
        self.prepared = self.folder / "prepared.json"
        self.preflight = self.folder / "preflight.json"
        self.ready = self.folder / "ready"
        self.first_blocks = self.folder / "first-blocks"
        self.measured = self.folder / "measured"
        self.receipts = self.folder / "blocks/{case}/{runtime}/{block}.done"

    @classmethod
    def new(cls, plan: Plan, is_dry_run: bool) -> "Call":
        unique = f"{machine.host_name()}-{secrets.token_hex(4)}"
        return cls("dry-run" if is_dry_run else unique, plan)

    @classmethod
    def of_this_job(cls) -> "Call":
        name = os.environ.get(CALL_VARIABLE, "")
        try:
            return cls(name, pickle.loads((layout.CALLS / name / "plan.pickle").read_bytes()))
        except FileNotFoundError:
            raise TareError(
                "the call that submitted this job is over.", "run snakemake again."
            ) from None

    def _take_project(self) -> None:
        """Unlike Snakemake's lock, this one is gone after a `kill -9`."""
        lock = os.open(layout.CALLS / "lock", os.O_CREAT | os.O_RDWR, 0o666)
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise TareError(
                "another snakemake is working in this folder.",
                "wait for it (`tare status`), or draw what exists with --config measure=false.",
            ) from None
        except OSError:
            return  # a filesystem without locks; records are safe regardless
        for old in layout.CALLS.glob("*/plan.pickle"):
            # Some filesystems lock for one host only, so other hosts' calls may be alive.
            is_ours = old.parent.name.rpartition("-")[0] == machine.host_name()
            is_ancient = time.time() - old.stat().st_mtime > _KEPT_FOR_SECONDS
            if (is_ours and not (old.parent / "draws-only").exists()) or is_ancient:
                remove_tree(old.parent)

    def begin(self) -> None:
        layout.CALLS.mkdir(parents=True, exist_ok=True)
        if self.plan.measure:
            self._take_project()
            # Flags and versions are part of the ids, so a copy of results/ needs them to draw.
            replace_text(layout.SITES / self.plan.site.label / "site.yaml", self.plan.site.text)
        self.folder.mkdir()
        if not self.plan.measure:
            (self.folder / "draws-only").touch()
        (self.folder / "plan.pickle").write_bytes(pickle.dumps(self.plan))
        os.environ[CALL_VARIABLE] = self.name

    def end(self) -> None:
        remove_tree(self.folder)

    def receipt(self, block: Block) -> Path:
        comparison = block.comparison
        case, runtime = comparison.case.slug, comparison.runtime.name
        return self.folder / f"blocks/{case}/{runtime}/{block.number}.done"

    def start_mark(self, block: Block) -> Path:
        return self.receipt(block).with_suffix(".started")

    def mark_started(self, block: Block) -> None:
        who = {"host": machine.host_name(), "pid": os.getpid(), "record": str(block.record)}
        who["slurm_job"] = os.environ.get("SLURM_JOB_ID")
        replace_text(self.start_mark(block), json.dumps(who))

    def write_receipt(self, block: Block, outcome: str, cause: str = "") -> None:
        replace_text(self.receipt(block), json.dumps({"outcome": outcome, "cause": cause}))
        self.start_mark(block).unlink(missing_ok=True)

    def repeated_failure(self, comparison: Comparison) -> str | None:
        """The cause that has stopped this comparison for the rest of the call, if any."""
        causes: Counter[str] = Counter()
        for file in self.receipt(comparison.blocks[0]).parent.glob("*.done"):
            receipt = read_json(file)
            if receipt.get("outcome") == "failed":
                causes[likeness(receipt["cause"])] += 1
                if max(causes.values()) >= LIKE_FAILURES_TO_STOP:
                    return str(receipt["cause"])
        return None


def read_json(file: Path) -> dict[str, Any]:
    with suppress(OSError, ValueError):
        return dict(json.loads(file.read_text()))
    return {}
