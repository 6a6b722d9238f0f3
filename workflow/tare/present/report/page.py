"""Fills the report's template. The page refers to no other file, so it opens offline."""

import base64
import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import date
from pathlib import Path
from typing import Any

import jinja2
import pandas as pd

from tare.analysis.pairs import contrast_table
from tare.analysis.results import Results, read_named
from tare.base.files import replace_text
from tare.flags import FLAGS
from tare.present import phrases, selection, typeset
from tare.present.about import About
from tare.present.causes import fall_back_lines
from tare.present.findings import noise
from tare.present.history import trend_lines
from tare.present.paper import methods, tables
from tare.present.report import answer
from tare.present.report.advice import advice, cures
from tare.present.report.runtimes import described

# A browser is slow to sort more. The primary rows come first, and overhead.tsv has all.
_MOST_ROWS = 5000
_MEANINGS = {
    "faster": "by more than the margin",
    "equivalent": "within the margin",
    "no-worse": "at most the margin slower",
    "slower": "by more than the margin",
    "inconclusive": "too noisy to tell",
    "too-few": "too few runs to tell",
    "withheld": "no fair comparison",
}


def _encoded(svg: bytes) -> str:
    return base64.b64encode(svg).decode()


def _figures(folder: Path, names: Sequence[str]) -> Iterator[dict[str, str]]:
    for name in names:
        picture, data, caption = (folder / f"{name}.{kind}" for kind in ("svg", "tsv", "txt"))
        has_rows = data.read_bytes().count(b"\n") > 1
        yield {
            "name": name,
            "picture": _encoded(picture.read_bytes()) if has_rows else "",
            "caption": caption.read_text(encoding="utf-8"),
        }


def _history(table: pd.DataFrame | None, about: About) -> dict[str, Any]:
    if table is None or table["site"].nunique() < 2:
        return {}
    # Most studies have no history, and their reports need not wait for Matplotlib.
    from tare.present.figures import as_svg

    shown = table[~table.set_index(["case", "runtime"]).index.isin(list(about.arms))]
    picture, caption = as_svg(Results(shown, pd.DataFrame()), replace(about.spec, kind="history"))
    lines = trend_lines(list(shown.to_dict("records")), about.spec)
    return {"picture": _encoded(picture), "caption": caption, "lines": lines}


def _when_and_where(made: pd.DataFrame) -> str:
    if made.empty:
        return "From imported job logs."
    days = (date.fromisoformat(day[:10]) for day in (made["started"].min(), made["finished"].max()))
    span = " to ".join(dict.fromkeys(f"{day.day} {day:%B %Y}" for day in days))
    return f"Measured {span}, on {phrases.listed(made['cpu'])} nodes."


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
    is_short = rows["flags"].str.contains("missing-blocks")
    lacking = is_short | (rows["n_failed"] > 0) | (rows["note"] != "")
    return rows[lacking].to_dict("records")


def _by_comparison(table: pd.DataFrame, about: About) -> list[list[phrases.Row]]:
    rows = (r for r in table.to_dict("records") if (r["case"], r["runtime"]) not in about.arms)
    return phrases.grouped(list(rows), "case", "runtime")


def _table(overhead: pd.DataFrame) -> Iterator[dict[Any, Any]]:
    kept = overhead.sort_values("primary", ascending=False, kind="stable")[:_MOST_ROWS]
    for row in kept.sort_index().to_dict("records"):
        is_judged = row["scale"] != "descriptive"
        estimate, _, high = phrases.estimate_and_limits(row) if is_judged else [math.nan] * 3
        yield {
            **row,
            "estimate": estimate,
            "high": high,
            "cells": typeset.estimate_and_interval(row),
        }


def write_report(
    results: Results,
    about: About,
    folder: Path,
    causes: str = "",
    claims: str = "",
    history: pd.DataFrame | None = None,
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
    spec, primary = about.spec, choices[choices["primary"]]
    picture = answer.picture(choices, spec)
    words = {cell.word for line in picture for cell in line.cells.values() if cell.row["n"]}
    reassured = primary[primary["no_worse"] == "true"]
    page = environment.get_template("report.html").render(
        about=about,
        spec=spec,
        when=_when_and_where(made) if overhead["n"].any() else "",
        picture=picture,
        signs=typeset.SIGNS,
        meanings={word: text for word, text in _MEANINGS.items() if word in words},
        level=selection.levels(primary),
        runtimes={name: described(name, about, made) for name in choices["runtime"].unique()},
        advice=advice(choices, contrast_table(primary, results.measurements), spec),
        hosts=phrases.one_host_note(list(primary.to_dict("records"))),
        history=_history(history, about),
        cases=answer.by_case(choices, spec),
        cures=list(cures(explanation, spec)),
        unseen_stalls=reassured["stall_bound"].max() if len(reassured) else 0,
        blocks=phrases.blocks,
        margin=phrases.margin,
        result=typeset.result,
        point=selection.point_text,
        claims=claims,
        emulated=list(overhead.loc[selection.is_emulated(overhead), "runtime"].unique()),
        causes=causes,
        differences=(differences := _by_comparison(results.differences, about)),
        fall_backs=[line for rows in differences for line in fall_back_lines(rows)],
        times=_by_comparison(results.time_spent, about),
        noise=noise(list(control.to_dict("records"))),
        control=list(_table(control[control["primary"]])),
        flags=list(_flags(overhead)),
        gaps=_gaps(overhead),
        figures=list(_figures(folder / "figures", about.figures)),
        rows=list(_table(overhead)),
        row_count=len(overhead),
        amount=typeset.amount,
        verdict_of=tables.verdict_of,
        methods=methods.methods_paragraph(results, about),
        setup=methods.setup_table(results, about).rows,
        images=images.to_dict("records"),
        record_count=results.measurements["record"].nunique(),
    )
    replace_text(folder / "report.html", page)
