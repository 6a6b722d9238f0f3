"""Fills the report's template. The page refers to no other file, so it opens offline."""

import base64
import math
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import jinja2
import pandas as pd

from tare.analysis.pairs import contrast_table
from tare.analysis.results import Results, read_named
from tare.files import replace_text
from tare.flags import FLAGS
from tare.present import phrases, selection, typeset
from tare.present.findings import noise
from tare.present.paper import methods, tables
from tare.present.report import answer
from tare.present.report.advice import advice

# A browser is slow to sort more. The primary rows come first, and overhead.tsv has all.
_MOST_ROWS = 5000


@dataclass(frozen=True)
class About:
    study: str
    site: str
    description: str = ""
    is_smoke: bool = False
    figures: Sequence[str] = ()
    # The runtimes and cases that the study went on without, and why.
    left_out: Mapping[str, str] = field(default_factory=dict)
    # The cases and runtimes that only `explain` asked for. They are no choice that a user has.
    arms: Collection[tuple[str, str]] = ()


def _figures(folder: Path, names: Sequence[str]) -> Iterator[dict[str, str]]:
    for name in names:
        picture, data, caption = (folder / f"{name}.{kind}" for kind in ("svg", "tsv", "txt"))
        has_rows = data.read_bytes().count(b"\n") > 1
        yield {
            "name": name,
            "picture": base64.b64encode(picture.read_bytes()).decode() if has_rows else "",
            "caption": caption.read_text(encoding="utf-8"),
        }


def _flags(overhead: pd.DataFrame) -> Iterator[tuple[str, str, str, list[str]]]:
    where: dict[str, dict[str, None]] = {}
    for case, runtime, flags in overhead[["case", "runtime", "flags"]].drop_duplicates().to_numpy():
        for flag in filter(None, flags.split(",")):
            where.setdefault(flag, {})[f"{case} under {runtime}"] = None
    for flag, places in sorted(where.items()):
        yield flag, *FLAGS.get(flag, ("", "")), list(places)


def _gaps(overhead: pd.DataFrame) -> list[Any]:
    """A comparison's fullest row tells how many blocks exist."""
    fullest = overhead.sort_values("n", ascending=False, kind="stable")
    rows = fullest.drop_duplicates(["benchmark", "case", "runtime"]).sort_index()
    lacking = (rows["n"] < rows["n_planned"]) | (rows["n_failed"] > 0) | (rows["note"] != "")
    return rows[lacking].to_dict("records")


def _table(overhead: pd.DataFrame) -> Iterator[dict[Any, Any]]:
    kept = overhead.sort_values("primary", ascending=False, kind="stable")[:_MOST_ROWS]
    for row in kept.sort_index().to_dict("records"):
        estimate = (
            math.nan if row["scale"] == "descriptive" else phrases.estimate_and_limits(row)[0]
        )
        yield {**row, "estimate": estimate, "cells": typeset.estimate_and_interval(row)}


def write_report(
    results: Results, about: About, folder: Path, causes: str = "", claims: str = ""
) -> None:
    """`causes` and `claims` are HTML. All else is escaped."""
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    overhead, made = results.overhead, results.provenance
    judged = selection.judged(overhead)
    control = judged[(judged["runtime"] == "control") & (judged["n"] > 0)]
    images = (
        made[["benchmark", "image_digest", "payload_pins"]].drop_duplicates() if len(made) else made
    )
    choices = answer.choices(overhead, about.arms)
    explanation = read_named(folder / "tables", "explanation") if causes else pd.DataFrame()
    page = environment.get_template("report.html").render(
        about=about,
        advice=advice(choices, contrast_table(choices[choices["primary"]]), explanation),
        answer=answer.answer(choices),
        claims=claims,
        overview=answer.overview,
        headings=answer.HEADINGS,
        emulated=list(overhead.loc[selection.is_emulated(overhead), "runtime"].unique()),
        causes=causes,
        noise=noise(list(control.to_dict("records"))),
        control=list(_table(control[control["primary"]])),
        flags=list(_flags(overhead)),
        gaps=_gaps(overhead),
        figures=list(_figures(folder / "figures", about.figures)),
        rows=list(_table(overhead)),
        row_count=len(overhead),
        amount=typeset.amount,
        verdict_of=tables.verdict_of,
        methods=methods.methods_paragraph(results),
        setup=methods.setup_table(results).rows,
        images=images.to_dict("records"),
        record_count=results.measurements["record"].nunique(),
    )
    replace_text(folder / "report.html", page)
