rule parse:
    input:
        measured_for,
    output:
        rows=CASE / PARSED,
        stamp=CASE / ".parsed",
    log:
        LOGS / "parse/{site}/{case}.log",
    localrule: True
    conda:
        ENVIRONMENT
    message:
        "Parse the records of {wildcards.case}"
    shell:
        job("parse.parse", "{wildcards.site:q} {wildcards.case:q} {output.rows:q}")


rule bootstrap:
    input:
        bootstrap_inputs,
    output:
        directory(CASE / "tables"),
    log:
        LOGS / "bootstrap/{site}/{case}.log",
    localrule: True
    conda:
        ENVIRONMENT
    message:
        "Estimate the overheads of {wildcards.case}"
    shell:
        job("tables.bootstrap", "{wildcards.site:q} {wildcards.case:q}")


rule overhead:
    input:
        overhead_inputs,
    output:
        report(
            STUDY / "tables/overhead.tsv",
            caption="../report/overhead.rst",
            category="Tables",
            labels={"table": "overhead"},
        ),
        [STUDY / f"tables/{table}.tsv" for table in TABLES if table != "overhead"],
        STUDY / "tables/.sources",
    log:
        LOGS / "overhead.log",
    localrule: True
    conda:
        ENVIRONMENT
    message:
        "Join the tables of all cases"
    shell:
        job("gather.overhead")


rule explanation:
    input:
        lambda wildcards: inputs_of(graph.explanation, study_tables()),
    output:
        STUDY / "tables/explanation.tsv",
        STUDY / "tables/.explained",
    log:
        LOGS / "explanation.log",
    localrule: True
    conda:
        ENVIRONMENT
    message:
        "Account for each overhead by its causes"
    shell:
        job("tables.explanation")


if plan.claims:

    rule claims:
        input:
            claims_inputs,
        output:
            [STUDY / name for name in targets.claim_files(plan)],
            STUDY / "tables/.claims",
        log:
            LOGS / "claims.log",
        localrule: True
        conda:
            ENVIRONMENT
        message:
            "Test the study's claims"
        shell:
            job("present.claims", "{input:q}")
