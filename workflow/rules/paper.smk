# What the other rules put in paper/ is no named table.
OTHER_PAPER_FILES = "|".join(map(re.escape, targets.paper_files(plan) + targets.claim_files(plan)))


rule paper_table:
    input:
        lambda wildcards: drawn_from.cases_shown(table_spec(wildcards)),
    output:
        [f"{STUDY}/paper/{{table}}{ending}" for ending in targets.TABLE_ENDINGS],
    log:
        LOGS / "paper_table/{table}.log",
    wildcard_constraints:
        table=rf"(?!(?:{OTHER_PAPER_FILES.replace('paper/', '')})$)[^/.][^/]*(?<!-caption)",
    localrule: True
    conda:
        ENVIRONMENT
    params:
        settings=lambda wildcards: shown(table_spec(wildcards)),
    message:
        "Write the table {wildcards.table}"
    shell:
        job("present.table", "{wildcards.table:q} {input:q}")


rule history:
    input:
        tables("overhead"),
    output:
        STUDY / "tables/history.tsv",
    log:
        LOGS / "history.log",
    localrule: True
    conda:
        ENVIRONMENT
    params:
        records=lambda wildcards: drawn_from.history(),
    message:
        "Compare with the earlier site labels"
    shell:
        job("history.history")


rule study_report:
    input:
        tables("overhead", "measurements", "runs", "usage", "provenance"),
        tables("differences", "time_spent"),
        tables("history") * targets.has_history(plan),
        EXPLANATION,
        CLAIMS,
        targets.named_files(plan),
    output:
        [STUDY / name for name in targets.paper_files(plan)],
        html=report(
            STUDY / "report.html",
            caption="../report/report.rst",
            category="Answer",
            labels={"page": "report"},
        ),
    log:
        LOGS / "study_report.log",
    localrule: True
    conda:
        ENVIRONMENT
    params:
        settings=lambda wildcards: drawn_from.digest(
            plan.description,
            plan.scale,
            dict(plan.unsupplied),
            plan.figures,
            targets.has_history(plan),
        ),
    message:
        "Write the report and the tables for a paper"
    shell:
        job("present.report")


rule study_archive:
    input:
        STUDY / "report.html",
    output:
        STUDY / "archive.tar.gz",
    log:
        LOGS / "study_archive.log",
    localrule: True
    conda:
        ENVIRONMENT
    params:
        content=lambda wildcards: drawn_from.archive(),
    message:
        "Pack the study's records and code"
    shell:
        job("archive.archive", "{output:q}")
