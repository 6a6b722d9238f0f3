from tare.flow import targets


report: "../report/workflow.rst"


def study_outputs(wildcards):
    folder = layout.RESULTS / plan.study
    names = ["tables/measurements.tsv", "tables/overhead.tsv", "report.html", *targets.PAPER_FILES]
    return [str(folder / name) for name in names] + targets.figure_files(plan, plan.figures.named)


def source_files(*patterns):
    """As inputs, so that an edit to a parser or a figure redoes what it changes."""
    return sorted({str(file) for pattern in patterns for file in layout.PACKAGE.glob(pattern)})


def needed_receipts(wildcards):
    stamp = layout.RESULTS / plan.study / "tables/.sources"
    return session.needed_receipts(stamp, plan.comparisons)


def figure_receipts(wildcards):
    stamp = layout.RESULTS / plan.study / f"figures/.{wildcards.figure}.sources"
    comparisons = targets.figure_comparisons(plan, wildcards.figure)
    return session.needed_receipts(stamp, comparisons)
