"""The closing summary: what was found, what is missing and why, and where the figures are."""

from collections.abc import Iterator, Mapping
from pathlib import Path

from tare import layout
from tare.errors import TareError
from tare.flow.drift import seen_drift
from tare.flow.targets import explanation_files
from tare.present.explanation import explanation_text
from tare.present.findings import findings
from tare.store.evidence import failure_in
from tare.store.progress import ComparisonProgress, Progress
from tare.store.site_state import DRIFT_REMEDY
from tare.study.load import IMPORTED
from tare.study.plan import Comparison

_MOST_NAMED = 8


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


def _gap_lines(progress: Progress, obstacles: Mapping[Comparison, TareError]) -> Iterator[str]:
    by_reason: dict[str, list[ComparisonProgress]] = {}
    unmeasured = "Not measured yet." + ("" if progress.plan.measure else " Drop measure=false.")
    for each in progress.gaps():
        reason = obstacles.get(each.comparison) or why_missing(each, progress) or unmeasured
        by_reason.setdefault(str(reason), []).append(each)
    if by_reason:
        missing = sum(len(each.missing) for each in progress.gaps())
        yield f"\nMissing: {missing} of {sum(e.comparison.n_blocks for e in progress)} blocks."
    for reason, affected in by_reason.items():
        for each in affected[:_MOST_NAMED]:
            failed = f", {len(each.failed)} failed" if each.failed else ""
            yield f"  {each.comparison}: {len(each.missing)} missing{failed}"
        if len(affected) > _MOST_NAMED:
            yield f"  and {len(affected) - _MOST_NAMED} more (tare status)"
        yield _indented(reason, 4)
    if any(each.failed for each in progress.gaps()):
        yield f"  Evidence: {layout.FAILED / progress.plan.site.label}/"


def _is_after(file: Path, source: Path) -> bool:
    return file.exists() and file.stat().st_mtime >= source.stat().st_mtime


def closing_summary(progress: Progress, obstacles: Mapping[Comparison, TareError]) -> str:
    plan = progress.plan
    folder = layout.RESULTS / plan.study
    overhead, stamp = folder / "tables/overhead.tsv", folder / "tables/.sources"
    lines = [f"\nTare: study '{plan.study}' on site '{plan.site.label}'"]
    is_current = (
        overhead.exists() and stamp.exists() and stamp.read_text() == Progress(plan).digest()
    )
    if is_current:
        lines.append(findings(overhead))
        causes = (folder / name for name in explanation_files(plan))
        lines += [f"\n{explanation_text(file)}" for file in causes if _is_after(file, overhead)]
    if plan.study == IMPORTED and not progress.imported_records():
        lines.append("This site has no imported records: see `tare import --help`.")
    lines += left_out_lines(progress)
    lines += _gap_lines(progress, obstacles)
    if drift := seen_drift(plan):
        lines.append(f"\nSite '{plan.site.label}' has changed since it was first measured:")
        lines += [*(f"  {change}" for change in drift), f"  To measure, {DRIFT_REMEDY}"]
    lines.append("")
    if is_current:
        lines.append(f"Tables:  {folder}/tables/")
    if names := [n for n in plan.figures.named if (folder / f"figures/{n}.pdf").exists()]:
        lines.append(f"Figures: {folder}/figures/ ({', '.join(names)}: .pdf, .svg, .png)")
    if is_current and _is_after(report := folder / "report.html", overhead):
        lines += [f"Paper:   {folder}/paper/ (LaTeX, Markdown, CSV)", f"Report:  {report}"]
    return "\n".join(lines).rstrip()
