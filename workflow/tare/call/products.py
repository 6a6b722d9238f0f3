"""Whether tables, figures and the report are those of today's records, settings and code.

Snakemake cannot tell: a record is no rule's output, and a copy of results/ has neither its
metadata nor true file times. So each job leaves a stamp, a digest of all that it was made from.
"""

import hashlib
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path

from tare import layout
from tare.call.parts import ESTIMATED, Part
from tare.files import replace_text
from tare.ids import spec_id
from tare.store.progress import ComparisonProgress, Progress
from tare.study.plan import Plan

_PARSING = ("benchmarks/**/*.py", "ingest/log_*.py", "parse/*.py", "store/shapes.py")
_ESTIMATING = ("analysis/*.py", "columns.py", "jobs/tables.py")
_EXPLAINING = ("explain/*.py", "study/factors.py", "measure/traits.py")
_DRAWING = ("present/*.py", "figure_spec.py", "jobs/present.py")
_REPORTING = (*_DRAWING, "present/paper/*.py", "present/report/*.*", "flags.py")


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
    made_from = [part.plan.interval, _code(_ESTIMATING)]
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


def figure(plan: Plan, name: str, *sources: Product) -> Product:
    made_from = [repr(plan.figures.named[name]), _code(_DRAWING)]
    return _of_study(plan, f"figures/.{name}.sources", made_from, sources)


def report(plan: Plan, *sources: Product) -> Product:
    settings = [plan.description, plan.scale, dict(plan.unsupplied), list(plan.figures.named)]
    return _of_study(plan, ".report", [settings, _code(_REPORTING)], sources)
