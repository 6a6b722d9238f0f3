rule parse:
    input:
        measured,
        session.here,
    output:
        CASE / PARSED,
    log:
        LOGS / "parse/{site}/{case}.log",
    localrule: True
    conda:
        ENVIRONMENT
    params:
        records=lambda wildcards: drawn_from.records(session.part(wildcards)),
    message:
        "Parse the records of {wildcards.case}"
    shell:
        job("parse.parse", "{wildcards.site:q} {wildcards.case:q} {output:q}")


rule bootstrap:
    input:
        CASE / PARSED,
    output:
        directory(CASE / "tables"),
    log:
        LOGS / "bootstrap/{site}/{case}.log",
    localrule: True
    conda:
        ENVIRONMENT
    params:
        records=lambda wildcards: drawn_from.records(session.part(wildcards)),
    message:
        "Estimate the overheads of {wildcards.case}"
    shell:
        job("tables.bootstrap", "{wildcards.site:q} {wildcards.case:q}")


rule overhead:
    input:
        lambda wildcards: drawn_from.all_cases(),
    output:
        report(
            STUDY / "tables/overhead.tsv",
            caption="../report/overhead.rst",
            category="Tables",
            labels={"table": "overhead"},
        ),
        tables(*(name for name in TABLES if name != "overhead")),
    log:
        LOGS / "overhead.log",
    localrule: True
    conda:
        ENVIRONMENT
    params:
        cases=lambda wildcards: drawn_from.digest(drawn_from.all_cases()),
        # Snakemake compares only plain values, so this one makes no job run.
        session=session,
    message:
        "Join the tables of all cases{params.session.replacing}"
    shell:
        job("gather.overhead")


rule explanation:
    input:
        tables("overhead", "measurements"),
    output:
        STUDY / "tables/explanation.tsv",
    log:
        LOGS / "explanation.log",
    localrule: True
    conda:
        ENVIRONMENT
    params:
        cases=lambda wildcards: drawn_from.digest(
            [str(c) for c in plan.comparisons if c.case.explain]
        ),
    message:
        "Account for each overhead by its causes"
    shell:
        job("tables.explanation")


if plan.claims:

    rule claims:
        input:
            tables("overhead", "measurements", "comparisons"),
            EXPLANATION,
            lambda wildcards: drawn_from.cases_elsewhere,
        output:
            CLAIMS,
        log:
            LOGS / "claims.log",
        localrule: True
        conda:
            ENVIRONMENT
        params:
            claims=lambda wildcards: drawn_from.digest(plan.claims, drawn_from.cases_elsewhere),
        message:
            "Test the study's claims"
        shell:
            job("present.claims", "{input:q}")
