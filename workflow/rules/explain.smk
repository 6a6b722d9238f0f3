rule explanation:
    input:
        source_files("analysis/*.py", "flow/explaining.py", "study/factors.py", "measure/traits.py"),
        overhead=rules.overhead.output,
    output:
        STUDY / "tables/explanation.tsv",
    log:
        LOGS / "explanation/{study}.log",
    localrule: True
    conda:
        ENVIRONMENT
    params:
        # Snakemake makes the table again when these change, even if no record does.
        explained=[str(each) for each in plan.comparisons if each.case.explain],
    shell:
        python("flow.explaining", "{input.overhead:q} {output:q}")
