"""LaTeX macros for single numbers, so that prose cannot drift from the data."""

import re
from collections.abc import Iterator, Mapping

import pandas as pd

from tare.base.figure_spec import FigureSpec
from tare.present import phrases, selection, typeset
from tare.present.paper.markup import latex, latex_comment
from tare.present.phrases import Row

_PREAMBLE = r"""% Made by Tare. \tare{KEY}{FIELD} prints one number; an unknown one is an error.
\providecommand{\tareset}[3]{\expandafter\def\csname tare/#1/#2\endcsname{#3}}
\providecommand{\tare}[2]{\ifcsname tare/\detokenize{#1/#2}\endcsname
  \csname tare/\detokenize{#1/#2}\endcsname
  \else\PackageError{tare}{No number \detokenize{#1/#2}}{macros.tex lists them all.}\fi}
"""


def _key(*names: str) -> str:
    return "/".join(re.sub(r"[^A-Za-z0-9.]+", "-", name).strip("-") for name in names if name)


def _estimate_fields(row: Row) -> dict[str, str]:
    """A field that the data does not give stays undefined, so that prose cannot cite it."""
    if row["scale"] == "descriptive" or not row["n"]:
        return {}
    estimate, interval = typeset.estimate_and_interval(row)
    fields = {"overhead": estimate, "interval": interval, "n": str(row["n"])}
    fields["size"] = estimate.lstrip("+\N{MINUS SIGN}")
    if interval:
        _, *limits = phrases.estimate_and_limits(row)
        fields["low"], fields["high"] = (typeset.overhead(row, end) for end in limits)
        fields["level"] = phrases.levels([row])
    return fields


def _entries(
    overhead: pd.DataFrame, means: pd.DataFrame, spec: FigureSpec
) -> Iterator[tuple[str, Row, Mapping[str, str]]]:
    rows = overhead[overhead["value"].notna() & ~selection.is_emulated(overhead)]
    primaries = rows.groupby(["benchmark", "case", "runtime"])["primary"].transform("sum")
    for row, count in zip(rows.to_dict("records"), primaries, strict=True):
        fields = {
            **{side: typeset.amount(row[side]) for side in ("native", "value")},
            **{name: str(row[name]) for name in ("verdict", "n")},
            "unit": typeset.unit(row["unit"]),
            "case": selection.case_title(row, spec),
            "runtime": spec.label(row["runtime"]),
            **_estimate_fields(row),
        }
        if row["primary"] and count == 1:
            yield _key(row["case"], row["runtime"]), row, fields
        yield _key(row["case"], row["runtime"], row["metric"], row["point"]), row, fields
    for row in means.to_dict("records"):
        fields = _estimate_fields({**row, "scale": "ratio"}) | {
            "runtime": spec.label(row["runtime"])
        }
        if (means["runtime"] == row["runtime"]).sum() == 1:
            yield _key("geomean", row["runtime"]), row, fields
        yield _key("geomean", row["runtime"], row["work"].lower()), row, fields


def macros(overhead: pd.DataFrame, means: pd.DataFrame, spec: FigureSpec) -> str:
    lines, taken = [_PREAMBLE], set()
    for name, row, fields in _entries(overhead, means, spec):
        # Names that differ only in signs give one key, so the later ones are numbered.
        key, number = name, 1
        while key in taken:
            number += 1
            key = f"{name}-{number}"
        taken.add(key)
        lines.append(latex_comment(row["records"]))
        lines += [f"\\tareset{{{key}}}{{{f}}}{{{latex(v)}}}%\n" for f, v in fields.items() if v]
    return "".join(lines)
