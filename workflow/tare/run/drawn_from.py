"""What tables and figures are made from: each case's tables, and digests for the rules' params."""

import secrets
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cache, cached_property
from pathlib import Path

from tare import layout
from tare.base.figure_spec import FigureSpec
from tare.base.hashing import package_digest, remembered_hashes
from tare.base.ids import spec_id
from tare.records.progress import ComparisonProgress, Progress
from tare.records.record import names_in
from tare.run import targets
from tare.run.archived import files_under, hashes_of_inputs
from tare.run.drawing_turn import DrawingTurn
from tare.run.parts import Part, Parts
from tare.run.waves import Waves
from tare.study.figures import comparisons_of
from tare.study.looks import with_looks
from tare.study.plan import Comparison


def here_file(study: str) -> Path:
    return layout.CALLS.with_name(f"here-{study}")


def drawn_here_file(study: str) -> Path:
    """Holds what `here_file` does, unless the folder was copied from another project."""
    return layout.RESULTS / study / ".drawn-here"


def notice_copy(study: str) -> None:
    """Snakemake knows no params of a copy's files. With a new `here`, it makes them again, once."""
    here, drawn = here_file(study), drawn_here_file(study)
    with suppress(OSError):
        if here.read_text() == drawn.read_text():
            return
    here.write_text(secrets.token_hex(8))
    with suppress(OSError):  # the first job makes the folder
        drawn.write_text(here.read_text())


class DrawnFrom:
    def __init__(self, waves: Waves, turn: DrawingTurn | None) -> None:
        self.waves, self.plan, self.parts = waves, waves.plan, Parts(waves.plan)
        self._turn = turn
        self.wants_all_tables = False
        # Snakemake asks again after a checkpoint, and must get the same answers.
        self._shown: dict[str, list[Part]] = {}
        self._progress = cache(self._progress_on)
        self._by_comparison = cache(lambda label: {e.comparison: e for e in self._progress(label)})

    def take_turn(self) -> None:
        if self._turn:
            self._turn.take()

    def digest(self, *settings: object) -> str:
        """For a rule's params. Snakemake asks just before the job deletes its outputs."""
        self.take_turn()
        return spec_id({"site": self.plan.site.label, "of": repr(settings), "by": package_digest()})

    def _progress_on(self, label: str) -> Progress:
        is_own = label == self.plan.site.label
        return self.waves.progress if is_own else Progress(self.parts.on(label).plan)

    def own_comparisons(self, part: Part) -> Sequence[Comparison]:
        """Another site's are never measured."""
        return part.comparisons if part.plan is self.plan else []

    def _at_start(self, part: Part) -> list[ComparisonProgress]:
        return list(
            filter(None, map(self._by_comparison(part.plan.site.label).get, part.comparisons))
        )

    def has_damage(self, part: Part) -> bool:
        """Then a job must run, for the call to end with an error."""
        is_own = part.plan is self.plan
        damaged = self.plan.measure and any(each.damaged for each in self._at_start(part))
        return is_own and bool(damaged or self.waves.progress.imported.damaged)

    def records(self, part: Part) -> str:
        """As they are now, since Snakemake asks again once they have been measured."""
        progress, found = self._progress(part.plan.site.label), self._at_start(part)
        is_pending = any(each.id in self.waves.pending for each in self.own_comparisons(part))
        if is_pending and self.waves.call.frozen_plan.exists():
            progress = Progress(with_looks(replace(self.plan, comparisons=part.comparisons)))
            found = list(progress)
        digests = [each.digest(progress.broken.get(each.comparison.runtime.name)) for each in found]
        self.take_turn()
        imported = progress.imported.digest(part.plan.margin)
        return spec_id({"records": digests, "imported": imported, "by": package_digest()})

    def all_cases(self) -> list[Path]:
        self.wants_all_tables = True
        self.waves.want(self.plan.comparisons)
        return [part.tables for part in self.parts.whole(self.plan.comparisons)]

    def _parts_shown(self, spec: FigureSpec) -> list[Part]:
        own = comparisons_of(spec, self.plan.comparisons)
        self.waves.want(own)
        parts = [
            self.parts.narrowed(part, own)
            if any(map(self.waves.is_left_aside, part.comparisons))
            else part
            for part in self.parts.whole(own)
        ]
        return [*parts, *(p for site in self.parts.other_sites(spec) for p in site.whole(own))]

    def cases_shown(self, spec: FigureSpec) -> list[Path]:
        """A figure or table of only some runtimes of a case does not have the others measured."""
        if spec.kind == "history":
            return [layout.RESULTS / self.plan.study / "tables/history.tsv"]
        if (key := repr(spec)) not in self._shown:
            self._shown[key] = self._parts_shown(spec)
        return [part.tables for part in self._shown[key]]

    @cached_property
    def cases_elsewhere(self) -> list[Path]:
        """Of the other sites that a figure shows, and that have measured this study."""
        specs = self.plan.figures.named.values()
        sites = dict.fromkeys(site for spec in specs for site in self.parts.other_sites(spec))
        measured = (s for s in sites if any(e.done for e in self._progress(s.plan.site.label)))
        return [part.tables for site in measured for part in site.whole(self.plan.comparisons)]

    def history(self) -> str:
        """A record never changes, so its name stands for it."""
        cases = targets.case_folders(self.plan)
        names = [(each, names_in(each)) for case in cases for each in sorted(case.glob("*"))]
        return self.digest(names, [spec.sites for spec in targets.history_specs(self.plan)])

    def archive(self) -> str:
        settings = targets.archive_settings(self.waves.call.origin.config)
        config = remembered_hashes({str(file): file for file in files_under(layout.CONFIG.parent)})
        return self.digest(settings, self.plan.site.text, config, hashes_of_inputs(self.plan))
