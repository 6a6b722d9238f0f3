"""The closing summary: what was found, what is missing and why, and where the figures are."""

import csv
from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path

from tare import layout
from tare.analysis.cells import unescape
from tare.base.errors import TareError
from tare.present.causes import fall_back_lines
from tare.present.explanation import explanation_text
from tare.present.findings import findings
from tare.records.evidence import failure_in
from tare.records.progress import ComparisonProgress, Progress
from tare.records.site_state import DRIFT_REMEDY
from tare.run.drift import seen_drift
from tare.run.targets import explanation_files
from tare.study.load import IMPORTED
from tare.study.looks import FINISHED, stored_looks
from tare.study.plan import Plan

_MOST_NAMED = 8
_STOPS = {
    "hopeless": "stopped with little hope of a decision",
    "last-look": "undecided at the last look",
    "budget": "stopped by the budget",
    FINISHED: "stopped by an earlier release (to go on: --config recheck=true)",
}


def _indented(text: object, spaces: int) -> str:
    return "\n".join(" " * spaces + line for line in str(text).splitlines())


def left_out_lines(progress: Progress) -> Iterator[str]:
    if progress.plan.skip_unavailable and progress.broken:
        yield "\nLeft out, because they do not work here (to try again: --config recheck=true):"
        for name, error in sorted(progress.broken.items()):
            yield _indented(f"{name}: {error}", 2)
    by_lack: dict[str, list[str]] = {}
    for case, lack in progress.plan.unsupplied.items():
        by_lack.setdefault(lack, []).append(case)
    if by_lack:
        yield "\nLeft out, because the site has not supplied what they need:"
    for lack, (first, *others) in by_lack.items():
        yield _indented(f"{first}{f' and {len(others)} more' if others else ''}: {lack}", 2)


def why_missing(each: ComparisonProgress, progress: Progress) -> TareError | None:
    name = each.comparison.runtime.name
    if broken := progress.broken.get(name):
        return TareError(f"{name} does not work: {broken.cause}", broken.remedy)
    if each.failed:
        newest = max((each.evidence[b][-1] for b in each.failed), key=lambda f: f.stat().st_mtime)
        return failure_in(newest)
    return None


def _gap_lines(progress: Progress, obstacles: Mapping[str, TareError]) -> Iterator[str]:
    by_reason: dict[str, list[ComparisonProgress]] = {}
    unmeasured = "Not measured yet." + ("" if progress.plan.measure else " Drop measure=false.")
    for each in (each for each in progress.gaps() if each.missing):
        reason = obstacles.get(each.comparison.id) or why_missing(each, progress) or unmeasured
        by_reason.setdefault(str(reason), []).append(each)
    if by_reason:
        missing = {block.id for each in progress.gaps() for block in each.missing}
        planned = {each.comparison.id: each.comparison.n_blocks for each in progress}
        yield f"\nMissing: {len(missing)} of {sum(planned.values())} blocks."
    for reason, affected in by_reason.items():
        for each in affected[:_MOST_NAMED]:
            failed = f", {len(each.failed)} failed" if each.failed else ""
            yield f"  {each.comparison}: {len(each.missing)} missing{failed}"
        if len(affected) > _MOST_NAMED:
            yield f"  and {len(affected) - _MOST_NAMED} more (tare status)"
        yield _indented(reason, 4)
    if any(each.failed for each in progress.gaps()):
        yield f"  Evidence: {layout.FAILED / progress.plan.site.label}/"


def _damage_lines(progress: Progress) -> Iterator[str]:
    damaged = [error for each in progress for error in each.damaged.values()]
    damaged += progress.imported.damaged.values()
    if damaged:
        yield f"\nDamaged, and left out of the tables: {len(damaged)} records (tare verify)."
        yield from (_indented(error, 2) for error in damaged[:_MOST_NAMED])


def _stopping_lines(progress: Progress) -> Iterator[str]:
    looks = stored_looks(progress.plan)
    auto = {each.comparison.id: each.comparison for each in progress if each.comparison.is_auto}
    reasons = Counter(
        FINISHED if each.design.get(FINISHED) else looks[key].stopped if key in looks else ""
        for key, each in auto.items()
    )
    if counts := [f"{n} {_STOPS.get(why, why)}" for why, n in reasons.most_common() if why]:
        yield f"\nComparisons with blocks: auto: {', '.join(counts)}."


def _is_of_these_tables(file: Path, folder: Path) -> bool:
    tables = folder / "tables/overhead.tsv"
    return file.exists() and file.stat().st_mtime >= tables.stat().st_mtime


def _finding_lines(plan: Plan, folder: Path) -> Iterator[str]:
    with (folder / "tables/differences.tsv").open(encoding="utf-8", newline="") as file:
        rows = csv.DictReader(file, delimiter="\t")
        yield from fall_back_lines([{k: unescape(v) for k, v in row.items()} for row in rows])
    yield findings(folder / "tables/overhead.tsv")
    if (names := explanation_files(plan)) and _is_of_these_tables(folder / names[0], folder):
        yield f"\n{explanation_text(folder / names[0])}"
    if plan.claims and _is_of_these_tables(folder / "tables/claims.tsv", folder):
        # It loads pandas, which a call with nothing to do should not wait for.
        from tare.present.claims import claims_line

        yield f"\n{claims_line(folder)} See {folder}/tables/claims.tsv."


def site_of_tables(plan: Plan) -> str:
    """The label that the study's tables are of, if there are any."""
    file = layout.RESULTS / plan.study / "tables/overhead.tsv"
    with suppress(OSError, ValueError), file.open(encoding="utf-8") as table:
        return next(csv.DictReader(table, delimiter="\t"), {}).get("site", "")
    return ""


def replacing(plan: Plan, other: str, verb: str) -> str:
    if other in ("", plan.site.label):
        return ""
    return (
        f"\n\nThe tables in {layout.RESULTS / plan.study}/ were of site '{other}', and "
        f"{verb} site '{plan.site.label}'. The records of '{other}' stay. To draw them "
        f"again: --config site={other} measure=false"
    )


def drift_lines(plan: Plan) -> Iterator[str]:
    if drift := seen_drift(plan):
        yield f"\nSite '{plan.site.label}' has changed since it was first measured:"
        yield from (f"  {change}" for change in drift)
        yield f"  To measure, {DRIFT_REMEDY}\n"


def closing_summary(
    progress: Progress, obstacles: Mapping[str, TareError], has_tables: bool, earlier_site: str
) -> str:
    """`progress` covers what was asked for. `has_tables` is whether this call's are current."""
    plan = progress.plan
    folder = layout.RESULTS / plan.study
    lines = [f"\nTare: study '{plan.study}' on site '{plan.site.label}'"]
    has_tables = has_tables and (folder / "tables/overhead.tsv").exists()
    if has_tables:
        lines += _finding_lines(plan, folder)
    if plan.study == IMPORTED and not progress.imported_records():
        lines.append("This site has no imported records: see `tare import --help`.")
    lines += (*_stopping_lines(progress), *left_out_lines(progress))
    lines += (*_gap_lines(progress, obstacles), *_damage_lines(progress))
    lines += list(drift_lines(plan)) or [""]
    if has_tables:
        lines.append(f"Tables:  {folder}/tables/")
    if names := [n for n in plan.figures.named if (folder / f"figures/{n}.pdf").exists()]:
        lines.append(f"Figures: {folder}/figures/ ({', '.join(names)}: .pdf, .svg, .png)")
    if has_tables and _is_of_these_tables(folder / "report.html", folder):
        lines.append(f"Paper:   {folder}/paper/ (LaTeX, Markdown, CSV)")
        lines.append(f"Report:  {folder}/report.html")
    return "\n".join(lines).rstrip() + replacing(plan, has_tables * earlier_site, "are now of")
