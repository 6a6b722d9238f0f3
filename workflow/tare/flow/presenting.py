"""The jobs that make a figure, the report and the archive: `python -m tare.flow.presenting JOB`."""

import json
import sys
from collections.abc import Callable
from pathlib import Path

from tare import layout
from tare.errors import USER_ERRORS, TareError, print_error
from tare.files import replace_text
from tare.flow import targets
from tare.flow.call import Call
from tare.store.progress import Progress
from tare.study.arms import is_arm
from tare.study.plan import Plan


def figure(plan: Plan, name: str, stamp: str) -> None:
    """From the figure's own records, so that it waits for no others."""
    from tare.flow.figure_tables import results_for
    from tare.present.figures import write_figure

    spec = plan.figures.named[name]
    progress = Progress(plan, targets.figure_comparisons(plan, name))
    digest = progress.digest()
    results = results_for(spec, progress)
    try:
        write_figure(results, spec, Path(stamp).with_name(name))
    except TareError as error:
        raise TareError(f"figure '{name}': {error.cause}", error.remedy) from None
    replace_text(Path(stamp), digest)


def report(plan: Plan) -> None:
    from tare.analysis.results import Results
    from tare.present.explanation import explanation_html
    from tare.present.paper.files import write_paper
    from tare.present.report.page import About, write_report

    folder = layout.RESULTS / plan.study
    results = Results.read(folder / "tables")
    broken = {name: str(error) for name, error in Progress(plan).broken.items()}
    about = About(
        study=plan.study,
        site=plan.site.label,
        description=plan.description,
        is_smoke=plan.scale == "smoke",
        figures=list(plan.figures.named),
        left_out={**plan.unsupplied, **(broken if plan.skip_unavailable else {})},
        arms={(c.case.name, c.runtime.name) for c in plan.comparisons if is_arm(c)},
    )
    write_paper(results, folder / "paper", about.figures)
    explained = [explanation_html(folder / name) for name in targets.explanation_files(plan)]
    write_report(results, about, folder, "".join(explained))


def archive(plan: Plan, output: str, settings: str) -> None:
    from tare.flow.archiving import write_archive

    write_archive(plan, json.loads(settings), Path(output))


_JOBS: dict[str, Callable[..., None]] = {"figure": figure, "report": report, "archive": archive}


def main(job: str, *arguments: str) -> int:
    try:
        _JOBS[job](Call.of_this_job().plan, *arguments)
    except USER_ERRORS as error:
        print_error(error)
        return 1
    return 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
