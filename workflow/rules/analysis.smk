rule measurements:
    input:
        needed_receipts,
        source_files("benchmarks/**/*.py", "analysis/measurements.py", "ingest/log_*.py"),
    output:
        measurements=STUDY / "tables/measurements.tsv",
        comparisons=STUDY / "tables/comparisons.tsv",
        stamp=STUDY / "tables/.sources",
    log:
        LOGS / "measurements/{study}.log",
    localrule: True
    conda:
        ENVIRONMENT
    shell:
        job("measurements {output:q}")


rule overhead:
    input:
        source_files("analysis/*.py"),
        tables=rules.measurements.output[:2],
    output:
        STUDY / "tables/overhead.tsv",
    log:
        LOGS / "overhead/{study}.log",
    localrule: True
    conda:
        ENVIRONMENT
    params:
        interval=plan.interval,
    shell:
        python("analysis.overhead", "{input.tables:q} {output:q} --interval {params.interval}")


rule forest:
    input:
        source_files("present/*.py"),
        overhead=rules.overhead.output,
    output:
        multiext(str(STUDY / "figures/forest"), ".pdf", ".svg", ".png", ".tsv"),
    log:
        LOGS / "forest/{study}.log",
    localrule: True
    conda:
        ENVIRONMENT
    params:
        stem=subpath(output[0], strip_suffix=".pdf"),
    shell:
        python("present.forest", "{input.overhead:q} {params.stem:q}")
