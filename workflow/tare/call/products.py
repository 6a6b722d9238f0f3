"""Whether tables, figures and the report are those of today's records, settings and code.

Snakemake cannot tell: a record is no rule's output, and a copy of results/ has neither its
metadata nor true file times. So each job leaves a stamp, a digest of all that it was made from.
"""

import hashlib
import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache, cached_property
from pathlib import Path
from typing import Any

from tare import layout
from tare.call import targets
from tare.call.parts import ESTIMATED, Part
from tare.errors import USER_ERRORS
from tare.files import replace_text
from tare.hashing import package_digest, remembered_hashes
from tare.ids import spec_id
from tare.store.progress import ComparisonProgress, Progress
from tare.store.record import names_in
from tare.study.inputs import input_hashes
from tare.study.plan import Plan

_PARSING = ("benchmarks/**/*.py", "ingest/log_*.py", "parse/*.py", "store/shapes.py")
_ESTIMATING = ("analysis/*.py", "columns.py", "jobs/tables.py")
_EXPLAINING = ("explain/*.py", "study/factors.py", "measure/traits.py")
_DRAWING = ("present/*.py", "present/paper/markup.py", "figure_spec.py", "jobs/present.py")
_REPORTING = (*_DRAWING, "present/paper/*.py", "present/report/*.*", "flags.py")
_GENERATED = ("__pycache__", ".egg-info", ".ipynb_checkpoints")


@cache
def _code(patterns: Sequence[str]) -> str:
    files = sorted({file for pattern in patterns for file in layout.PACKAGE.glob(pattern)})
    return hashlib.sha256(b"".join(file.read_bytes() for file in files)).hexdigest()


def _read(stamp: Path) -> tuple[str, str]:
    """The site's label and the digest."""
    with suppress(OSError, ValueError):
        label, digest = stamp.read_text().split()
        return label, digest
    return "", ""


@dataclass(frozen=True, eq=False)
class Product:
    """What one job makes."""

    label: str
    stamp: Path
    # What it depends on besides its sources.
    own: object
    sources: Sequence["Product"] = ()

    def _digest(self, sources: Iterable[str]) -> str:
        return spec_id({"own": self.own, "sources": list(sources)})

    @cached_property
    def expected(self) -> str:
        return self._digest(source.expected for source in self.sources)

    @property
    def stamped_for(self) -> str:
        return _read(self.stamp)[0]

    @cached_property
    def is_current(self) -> bool:
        return _read(self.stamp) == (self.label, self.expected)

    def seal(self, sources: Iterable[Path] = ()) -> None:
        """For the job that made it, which knows its sources by their stamps alone."""
        digest = self._digest(_read(stamp)[1] for stamp in sources)
        replace_text(self.stamp, f"{self.label} {digest}\n")


def parsed(part: Part, progress: Progress, own: Iterable[ComparisonProgress]) -> Product:
    """`own` is what `progress` has of the part's comparisons."""
    digests = [each.digest(progress.broken.get(each.comparison.runtime.name)) for each in own]
    made_from = [digests, progress.imported.digest(part.plan.margin), _code(_PARSING)]
    return Product(part.plan.site.label, part.parsed_stamp, made_from)


def estimated(part: Part, *sources: Product) -> Product:
    made_from = _code(_ESTIMATING)
    return Product(part.plan.site.label, part.tables / ESTIMATED, made_from, sources)


def _of_study(plan: Plan, stamp: str, own: object, sources: Sequence[Product]) -> Product:
    return Product(plan.site.label, layout.RESULTS / plan.study / stamp, own, sources)


def tables(plan: Plan, *sources: Product) -> Product:
    return _of_study(plan, "tables/.sources", "", sources)


def explanation(plan: Plan, *sources: Product) -> Product:
    explained = [str(each) for each in plan.comparisons if each.case.explain]
    return _of_study(plan, "tables/.explained", [explained, _code(_EXPLAINING)], sources)


def claims(plan: Plan, *sources: Product) -> Product:
    return _of_study(plan, "tables/.claims", [repr(plan.claims), _code(_DRAWING)], sources)


def history(plan: Plan, *sources: Product) -> Product:
    """A record never changes, so its name stands for it."""
    folders = (each for case in targets.case_folders(plan) for each in sorted(case.glob("*")))
    names = [(str(folder), names_in(folder)) for folder in folders]
    choices = [spec.sites for spec in targets.history_specs(plan)]
    return _of_study(plan, "tables/.history", [names, choices, package_digest()], sources)


def figure(plan: Plan, name: str, *sources: Product) -> Product:
    made_from = [repr(plan.figures.named[name]), _code(_DRAWING)]
    return _of_study(plan, f"figures/.{name}.sources", made_from, sources)


def table(plan: Plan, name: str, *sources: Product) -> Product:
    made_from = [repr(plan.figures.tables[name]), _code(_REPORTING)]
    return _of_study(plan, f"paper/.{name}.sources", made_from, sources)


def report(plan: Plan, *sources: Product) -> Product:
    settings = [plan.description, plan.scale, dict(plan.unsupplied), repr(plan.figures)]
    return _of_study(plan, ".report", [settings, _code(_REPORTING)], sources)


def archive(plan: Plan, settings: Mapping[str, Any], *sources: Product) -> Product:
    """Its own stamp tells an anonymous archive from a plain one, also in a copy of results/."""
    config = remembered_hashes({str(file): file for file in files_under(layout.CONFIG.parent)})
    made_from = [repr(settings), plan.site.text, config, hashes_of_inputs(plan), package_digest()]
    return _of_study(plan, ".archive", made_from, sources)


def hashes_of_inputs(plan: Plan) -> dict[str, dict[str, str]]:
    """By path, for the inputs that can be read. A laptop may have none of them."""
    found: dict[str, dict[str, str]] = {}
    for case in dict.fromkeys(each.case for each in plan.comparisons):
        for name, path in zip(case.workload.inputs, case.inputs, strict=True):
            alone = replace(case, workload=replace(case.workload, inputs=[name]), inputs=[path])
            with suppress(*USER_ERRORS):
                found[path] = found.get(path) or input_hashes(alone)[name]
    return found


def files_under(path: Path) -> Iterator[Path]:
    """The file itself, or a folder's files in order, without what Python and Jupyter leave."""
    if path.is_file():
        yield path
    for folder, folders, names in os.walk(path):
        folders[:] = sorted(name for name in folders if not name.endswith(_GENERATED))
        yield from (file for name in sorted(names) if (file := Path(folder, name)).is_file())
