def study_outputs(wildcards):
    names = ["tables/measurements.tsv", "tables/overhead.tsv"]
    names += [f"figures/forest.{kind}" for kind in ("pdf", "svg", "png")]
    return [str(layout.RESULTS / plan.study / name) for name in names]


def source_files(*patterns):
    """As inputs, so that an edit to a parser or a figure redoes what it changes."""
    return sorted(str(file) for pattern in patterns for file in layout.PACKAGE.glob(pattern))


def needed_receipts(wildcards):
    stamp = layout.RESULTS / plan.study / "tables/.sources"
    return session.needed_receipts(checkpoints, stamp, plan.comparisons)
