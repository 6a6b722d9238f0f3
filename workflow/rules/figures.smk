rule figure:
    input:
        figure_receipts,
        source_files(*targets.READING_SOURCES, "analysis/*.py", "present/*.py"),
    output:
        multiext(str(STUDY / "figures/{figure}"), ".pdf", ".svg", ".tsv", ".txt"),
        png=report(
            STUDY / "figures/{figure}.png",
            caption="../report/figure.rst",
            category="Figures",
            labels={"figure": "{figure}"},
        ),
        stamp=STUDY / "figures/.{figure}.sources",
    log:
        LOGS / "figure/{study}/{figure}.log",
    wildcard_constraints:
        figure="[^/.][^/]*",
    localrule: True
    conda:
        ENVIRONMENT
    params:
        # Snakemake draws the figure again when these change.
        settings=lambda wildcards: targets.figure_settings(plan, wildcards.figure),
        caption=lambda wildcards: plan.figures.named[wildcards.figure].description,
    shell:
        python("flow.presenting", "figure {wildcards.figure:q} {output.stamp:q}")


rule figure_set:
    input:
        lambda wildcards: targets.set_files(plan, wildcards.name),
    output:
        STUDY / "figures/{name}.set",
    log:
        LOGS / "figure_set/{study}/{name}.log",
    localrule: True
    conda:
        ENVIRONMENT
    params:
        members=lambda wildcards: list(plan.figures.sets[wildcards.name]),
    shell:
        "printf '%s\\n' {input:q} >{output:q} 2>{log:q}"
