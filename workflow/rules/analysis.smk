rule measurements:
    input:
        needed_receipts,
        source_files(*targets.READING_SOURCES),
    output:
        measurements=STUDY / "tables/measurements.tsv",
        comparisons=STUDY / "tables/comparisons.tsv",
        stamp=STUDY / "tables/.sources",
        history=[STUDY / f"tables/{name}.tsv" for name in ("runs", "usage", "provenance")],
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
        report(
            STUDY / "tables/overhead.tsv",
            caption="../report/overhead.rst",
            category="Tables",
            labels={"table": "overhead"},
        ),
    log:
        LOGS / "overhead/{study}.log",
    localrule: True
    conda:
        ENVIRONMENT
    params:
        interval=plan.interval,
    shell:
        python("analysis.overhead", "{input.tables:q} {output:q} --interval {params.interval}")


include: "figures.smk"
include: "paper.smk"
