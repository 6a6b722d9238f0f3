"""The figures of a study that names none, chosen from its cases."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

from tare.base.figure_spec import FigureSpec
from tare.study.arms import is_arm
from tare.study.case import Case
from tare.study.plan import Comparison

_SCALED = ("threads", "ranks_per_node", "nodes", "alive")
_KIND_OF_BENCHMARK = {
    "osu": "curve",
    "mpibench": "curve",
    "iozone": "grid",
    "startup": "distribution",
    "lifecycle": "footprint",
}
# A smaller study is a trial, which should end soon and has too few runs to show a shape.
_BLOCKS_FOR_DIAGNOSTICS = 5

# Only the parsers know the cases of imported logs, so some of these may have nothing to draw.
IMPORTED_FIGURES = {
    **{kind: FigureSpec(kind) for kind in ("heatmap", "summary", "contrasts", "values", "curve")},
    "iozone-grid": FigureSpec("grid", benchmarks=["iozone"]),
}


def parameters_of(case: Case) -> dict[str, Any]:
    shape = {name: getattr(case.workload, name) for name in ("threads", "ranks_per_node", "nodes")}
    return {**case.workload.parameters, **shape}


def _is_swept(key: str, parameters: Sequence[dict[str, Any]]) -> bool:
    """Whether some cases differ in this parameter and in no other."""
    whole = {str(each) for each in parameters}
    return len({str({**each, key: None}) for each in parameters}) < len(whole)


def _for_benchmark(name: str, cases: Sequence[Case]) -> Iterator[tuple[str, FigureSpec]]:
    parameters = [parameters_of(case) for case in cases]
    swept = {key for key in parameters[0] if _is_swept(key, parameters)}
    for key in (*_SCALED, *cases[0].benchmark.scaled_by):
        if key in swept:
            yield f"{name}-{key}", FigureSpec("scaling", benchmarks=[name], x=key)
    if {"files", "size"} <= swept:
        yield f"{name}-grid", FigureSpec("grid", benchmarks=[name], x="size", y="files")
    if kind := _KIND_OF_BENCHMARK.get(name):
        # An image's size is the same at every step of a sweep.
        chosen = [cases[-1].name] if kind == "footprint" else []
        yield f"{name}-{kind}", FigureSpec(kind, benchmarks=[name], cases=chosen)


def default_figures(comparisons: Sequence[Comparison]) -> dict[str, FigureSpec]:
    comparisons = [c for c in comparisons if not is_arm(c)]
    cases = list(dict.fromkeys(c.case for c in comparisons))
    figures: dict[str, FigureSpec] = {}
    if len(cases) > 1 and len({c.runtime.name for c in comparisons}) > 1:
        figures |= {kind: FigureSpec(kind) for kind in ("heatmap", "summary")}
    rivals = Counter(c.case for c in comparisons if c.runtime.name != "control")
    if max(rivals.values(), default=0) > 1:
        figures["contrasts"] = FigureSpec("contrasts")
    figures["values"] = FigureSpec("values")
    for name in dict.fromkeys(case.benchmark_name for case in cases):
        figures |= _for_benchmark(name, [case for case in cases if case.benchmark_name == name])
    if max((c.n_blocks for c in comparisons), default=0) < _BLOCKS_FOR_DIAGNOSTICS:
        return {name: spec for name, spec in figures.items() if spec.kind != "distribution"}
    if any(case.benchmark.samples_usage for case in cases):
        figures["usage"] = FigureSpec("usage")
    return {**figures, "runs": FigureSpec("runs")}
