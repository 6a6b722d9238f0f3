rule figure:
    input:
        lambda wildcards: drawn_from.cases_shown(figure_spec(wildcards)),
    output:
        multiext(str(STUDY / "figures/{figure}"), *targets.FIGURE_ENDINGS),
        png=report(
            STUDY / "figures/{figure}.png",
            caption="../report/figure.rst",
            category="Figures",
            labels={"figure": "{figure}"},
        ),
    log:
        LOGS / "figure/{figure}.log",
    wildcard_constraints:
        figure=(rf"(?!{CLAIM_FIGURE}\.[a-z]+$)" if plan.claims else "") + "[^/.][^/]*",
    localrule: True
    conda:
        ENVIRONMENT
    params:
        caption=lambda wildcards: figure_spec(wildcards).description,
        settings=lambda wildcards: shown(figure_spec(wildcards)),
    message:
        "Draw the figure {wildcards.figure}"
    shell:
        job("present.figure", "{wildcards.figure:q} {input:q}")


rule figure_set:
    input:
        plain_errors()(lambda wildcards: session.set_files(wildcards.name)),
    output:
        STUDY / "figures/{name}.set",
    log:
        LOGS / "figure_set/{name}.log",
    localrule: True
    conda:
        ENVIRONMENT
    params:
        members=lambda wildcards: list(plan.figures.sets[wildcards.name]),
    message:
        "List the figures of the set {wildcards.name}"
    shell:
        "printf '%s\\n' {input:q} >{output:q} 2>{log:q}"
