rule measurements:
    input:
        needed_receipts,
        source_files("benchmarks/**/*.py", "analysis/measurements.py", "ingest/log_*.py"),
    output:
        measurements=STUDY / "tables/measurements.tsv",
        comparisons=STUDY / "tables/comparisons.tsv",
        stamp=STUDY / "tables/.sources",
    localrule: True
    shell:
        "{JOB} measurements {output:q}"


rule overhead:
    input:
        source_files("analysis/*.py"),
        measurements=rules.measurements.output.measurements,
        comparisons=rules.measurements.output.comparisons,
    output:
        STUDY / "tables/overhead.tsv",
    localrule: True
    params:
        interval=plan.interval,
    shell:
        "{PYTHON} -m tare.analysis.overhead {input.measurements:q} {input.comparisons:q} {output:q}"
        " --interval {params.interval}"


rule forest:
    input:
        source_files("present/*.py"),
        overhead=rules.overhead.output,
    output:
        multiext(str(STUDY / "figures/forest"), ".pdf", ".svg", ".png", ".tsv"),
    localrule: True
    params:
        stem=subpath(output[0], strip_suffix=".pdf"),
    shell:
        "{PYTHON} -m tare.present.forest {input.overhead:q} {params.stem:q}"
