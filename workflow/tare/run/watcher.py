"""Says how far a running call has come, and tells of each failure when it happens."""

import itertools
import sys
import threading
import time
from collections import Counter
from collections.abc import Iterator, Mapping

from tare.run.builds import build_failure, failed_outputs
from tare.run.drawing_turn import DrawingTurn
from tare.run.folder import read_json
from tare.run.ledger import all_entries
from tare.run.waves import Waves
from tare.units import format_duration

# There it reads a shared filesystem.
_SECONDS_ON_A_CLUSTER = 5
_SECONDS_BETWEEN_COUNTS = 10


def count_line(outcomes: Mapping[str, int], total: int, share_done: float, elapsed: float) -> str:
    """The pace so far corrects the estimates, and covers queue waits and parallel jobs too."""
    line = f"{outcomes['measured']} of {total} blocks done, {outcomes['failed']} failed"
    line += f", {outcomes['skipped']} skipped" if outcomes["skipped"] else ""
    if 0 < share_done < 1:
        line += f"; about {format_duration(round(elapsed * (1 / share_done - 1)))} left"
    return line


class Watcher:
    def __init__(self, waves: Waves) -> None:
        self.waves, self.call = waves, waves.call
        self._told: set[str] = set()
        self._counts: Counter[str] = Counter()
        self._first_block = self._last_count = 0.0

    def _failures(self) -> Iterator[str]:
        for output in failed_outputs(self.call):
            if error := build_failure([output]):
                yield f"a build failed: {error.cause}"
        for name, trial in read_json(self.call.preflight).get("runtimes", {}).items():
            if not trial["works"]:
                yield f"{name} does not work: {trial['cause']}"
        for entry in all_entries(self.call):
            if entry.outcome == "failed":
                comparison = self.call.comparisons[entry.comparison]
                yield f"{comparison}, block {entry.number} failed: {entry.cause}"

    def _count(self) -> Iterator[str]:
        now = time.monotonic()
        outcomes = {(e.comparison, e.number): e.outcome for e in all_entries(self.call)}
        self._first_block = self._first_block or (now if outcomes else 0)
        counts: Counter[str] = Counter(each for each in outcomes.values() if each != "running")
        if counts == self._counts or now < self._last_count + _SECONDS_BETWEEN_COUNTS:
            return
        self._counts, self._last_count = counts, now
        node = self.waves.progress.site_state.node_size()
        seconds: Counter[str] = Counter()
        blocks = [block for batch in list(self.waves.batches.values()) for block in batch.blocks]
        for block in blocks:
            outcome = outcomes.get((block.comparison.id, block.number), "running")
            seconds[outcome] += round(block.comparison.case.block_seconds(node))
        done = seconds["measured"] + seconds["failed"]
        share = done / max(1, done + seconds["running"])
        yield count_line(counts, len(blocks), share, now - self._first_block)

    def tell(self) -> None:
        new = [line for line in dict.fromkeys(self._failures()) if line not in self._told]
        self._told.update(new)
        for line in (*new, *self._count()):
            print(f"tare: {line}", file=sys.stderr, flush=True)


def start_watching(waves: Waves, turn: DrawingTurn) -> None:
    def watch() -> None:
        watcher, pause = Watcher(waves), _SECONDS_ON_A_CLUSTER if waves.plan.site.uses_slurm else 1
        for second in itertools.count(1):
            time.sleep(1)
            # A call without a frozen plan only draws, and keeps its turn to the end.
            if waves.call.frozen_plan.exists():
                turn.give_up_if_idle()
                if second % pause == 0:
                    watcher.tell()

    threading.Thread(target=watch, daemon=True).start()
