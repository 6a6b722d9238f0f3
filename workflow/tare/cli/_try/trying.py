"""Carries out a try: builds, measures under each runtime in turn, and tells what it found."""

import contextlib
import sys
from collections.abc import Callable
from typing import Any, TypeVar

from tare.base.errors import TareError
from tare.cli._try import cache, printing
from tare.cli._try.building import built
from tare.cli._try.first_node import on_first_node
from tare.cli._try.one_round import run_round
from tare.cli._try.request import Request
from tare.measure.processes import stop_on_signals
from tare.study.plan import Comparison

_Result = TypeVar("_Result")


def _then_unstaged(comparison: Comparison, work: Callable[..., _Result], *more: Any) -> _Result:
    try:
        return work(comparison, *more)
    finally:
        cache.unstage(comparison)


def _built_and_run(comparison: Comparison, work: Callable[..., _Result], *more: Any) -> _Result:
    with built(comparison):
        result: _Result = on_first_node(_then_unstaged, comparison, work, *more)
    return result


def _once(request: Request) -> bool:
    """Whether all went well."""
    problems = []
    for comparison in request.comparisons:
        result = _built_and_run(comparison, run_round)
        printing.print_round(comparison, result)
        problems += result.problems
    return not problems


def _until_decided(request: Request) -> bool:
    import pandas as pd

    from tare.analysis.tables import write_table
    from tare.cli._try.explaining import answer_for

    limits, tables = (request.seconds, request.blocks), list[pd.DataFrame]()
    width = max(len(comparison.runtime.name) for comparison in request.comparisons)
    for comparison in request.comparisons:
        try:
            found = _built_and_run(comparison, answer_for, *limits, sys.stderr.isatty())
        except TareError as error:
            print(f"  {comparison.runtime.name:<{width}}  failed: {error}", flush=True)
            continue
        printing.print_answer(found, width, is_first=not tables, in_full=comparison.case.explain)
        tables.append(found["overhead"])
        if request.tsv:
            write_table(pd.concat(tables), request.tsv)
    return len(tables) == len(request.comparisons)


def carry_out(request: Request) -> int:
    stop_on_signals()
    in_project = cache.is_in_project()
    with contextlib.chdir("." if in_project else cache.cache_folder()):
        try:
            went_well = _once(request) if request.is_once else _until_decided(request)
        finally:
            cached = cache.trim_images(request.comparisons)
    printing.print_study(request.study, cached, in_project)
    return 0 if went_well else 1
