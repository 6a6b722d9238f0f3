"""The inputs of the rules that turn records into tables, figures and the report."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path

from tare.call import products, targets
from tare.call.parts import Part, Parts
from tare.call.products import Product
from tare.call.waves import Waves
from tare.figure_spec import FigureSpec
from tare.store.progress import Progress
from tare.study.figures import comparisons_of


@dataclass(frozen=True)
class Node:
    product: Product
    # Whether records that it rests on are still to be measured.
    is_pending: bool

    @classmethod
    def after(cls, make: Callable[..., Product], sources: Sequence["Node"]) -> "Node":
        product = make(*(source.product for source in sources))
        return cls(product, any(source.is_pending for source in sources))


class Graph:
    """Answers are kept, since Snakemake asks again after a checkpoint, when records have come."""

    def __init__(self, waves: Waves, only_reads: bool = False) -> None:
        self._want = (lambda comparisons: None) if only_reads else waves.want
        self.waves, self.plan, self.parts = waves, waves.plan, Parts(waves.plan)
        # The labels of other sites whose tables or figures this call replaces.
        self.replaced_sites: set[str] = set()
        self.reads_records = self.has_work = False
        self._progress = cache(self._progress_on)
        self._by_comparison = cache(lambda label: {e.comparison: e for e in self._progress(label)})
        self.parsed = cache(self._parsed)
        self.estimated = cache(self._estimated)
        self.figure = cache(self._figure)
        self.table = cache(self._table)
        self._shown: dict[str, list[Part]] = {}

    def _progress_on(self, label: str) -> Progress:
        is_own = label == self.plan.site.label
        return self.waves.progress if is_own else Progress(self.parts.on(label).plan)

    @cached_property
    def _gaps(self) -> set[str]:
        """Of comparisons with a damaged record. A call must run to end with an error."""
        gaps = self.waves.progress.gaps() if self.plan.measure else []
        return {each.comparison.id for each in gaps}

    def is_own(self, part: Part) -> bool:
        return part.plan is self.plan

    def _parsed(self, part: Part) -> Node:
        self.reads_records = True
        ids = [each.id for each in part.comparisons] if self.is_own(part) else []
        is_pending = any(key in self.waves.pending or key in self._gaps for key in ids)
        label = part.plan.site.label
        own = filter(None, map(self._by_comparison(label).get, part.comparisons))
        return Node(products.parsed(part, self._progress(label), own), is_pending)

    def _estimated(self, part: Part) -> Node:
        return Node.after(lambda *s: products.estimated(part, *s), [self.parsed(part)])

    @cached_property
    def tables(self) -> Node:
        self._want(self.plan.comparisons)
        sources = [self.estimated(part) for part in self.parts.whole(self.plan.comparisons)]
        return Node.after(lambda *s: products.tables(self.plan, *s), sources)

    @cached_property
    def explanation(self) -> Node:
        return Node.after(lambda *s: products.explanation(self.plan, *s), [self.tables])

    @cached_property
    def _findings(self) -> list[Node]:
        return [self.tables, *([self.explanation] if targets.explanation_files(self.plan) else [])]

    @cached_property
    def claims_elsewhere(self) -> list[Part]:
        """The cases of the other sites that a figure shows, and that have measured this study."""
        specs = self.plan.figures.named.values()
        sites = dict.fromkeys(site for spec in specs for site in self.parts.other_sites(spec))
        measured = (s for s in sites if any(e.done for e in self._progress(s.plan.site.label)))
        return [part for site in measured for part in site.whole(self.plan.comparisons)]

    @cached_property
    def claims(self) -> Node:
        sources = [*self._findings, *map(self.estimated, self.claims_elsewhere)]
        return Node.after(lambda *s: products.claims(self.plan, *s), sources)

    @cached_property
    def history(self) -> Node:
        return Node.after(lambda *s: products.history(self.plan, *s), [self.tables])

    @cached_property
    def has_history(self) -> bool:
        return targets.has_history(self.plan)

    def _parts_shown(self, spec: FigureSpec) -> list[Part]:
        own = comparisons_of(spec, self.plan.comparisons)
        self._want(own)
        parts = [
            self.parts.narrowed(part, own)
            if any(map(self.waves.is_left_aside, part.comparisons))
            else part
            for part in self.parts.whole(own)
        ]
        return [*parts, *(p for site in self.parts.other_sites(spec) for p in site.whole(own))]

    def parts_shown(self, spec: FigureSpec) -> list[Part]:
        """A figure or table of only some runtimes of a case does not have the others measured."""
        if (key := repr(spec)) not in self._shown:
            self._shown[key] = self._parts_shown(spec)
        return self._shown[key]

    def _figure(self, name: str) -> Node:
        spec = targets.figure_spec(self.plan, name)
        is_history = spec.kind == "history"
        sources = [self.history] if is_history else map(self.estimated, self.parts_shown(spec))
        return Node.after(lambda *s: products.figure(self.plan, name, *s), list(sources))

    def _table(self, name: str) -> Node:
        sources = map(self.estimated, self.parts_shown(targets.table_spec(self.plan, name)))
        return Node.after(lambda *s: products.table(self.plan, name, *s), list(sources))

    @cached_property
    def report(self) -> Node:
        sources = [*self._findings, *([self.claims] if self.plan.claims else [])]
        sources += [self.history] if self.has_history else []
        sources += map(self.figure, self.plan.figures.named)
        sources += map(self.table, self.plan.figures.tables)
        return Node.after(lambda *s: products.report(self.plan, *s), sources)

    @cached_property
    def archive(self) -> Node:
        settings = targets.archive_settings(self.waves.call.origin.config)
        return Node.after(lambda *s: products.archive(self.plan, settings, *s), [self.report])

    def is_current(self, node: Node) -> bool:
        if (label := node.product.stamped_for) not in ("", node.product.label):
            self.replaced_sites.add(label)
        is_current = not node.is_pending and node.product.is_current
        self.has_work |= not is_current
        return is_current

    def trigger(self, node: Node) -> list[Path]:
        """The frozen plan is new in every call, so a job that has it as an input runs."""
        if self.is_current(node) or (node.is_pending and node.product.sources):
            return []
        return [self.waves.call.frozen_plan]
