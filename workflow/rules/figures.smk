rule figure:
    input:
        figure_inputs,
    output:
        multiext(str(STUDY / "figures/{figure}"), *targets.FIGURE_ENDINGS),
        png=report(
            STUDY / "figures/{figure}.png",
            caption="../report/figure.rst",
            category="Figures",
            labels={"figure": "{figure}"},
        ),
        stamp=STUDY / "figures/.{figure}.sources",
    log:
        LOGS / "figure/{figure}.log",
    wildcard_constraints:
        figure=(rf"(?!{CLAIM_FIGURE}\.[a-z]+$)" if plan.claims else "") + "[^/.][^/]*",
    localrule: True
    conda:
        ENVIRONMENT
    params:
        caption=lambda wildcards: plan.figures.named[wildcards.figure].description,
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
