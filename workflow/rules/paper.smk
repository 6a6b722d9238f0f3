# What the other rules put in paper/ is no named table.
OTHER_PAPER_FILES = "|".join(map(re.escape, targets.paper_files(plan) + targets.claim_files(plan)))


rule paper_table:
    input:
        table_inputs,
    output:
        [f"{STUDY}/paper/{{table}}{ending}" for ending in targets.TABLE_ENDINGS],
        STUDY / "paper/.{table}.sources",
    log:
        LOGS / "paper_table/{table}.log",
    wildcard_constraints:
        table=rf"(?!(?:{OTHER_PAPER_FILES.replace('paper/', '')})$)[^/.][^/]*(?<!-caption)",
    localrule: True
    conda:
        ENVIRONMENT
    message:
        "Write the table {wildcards.table}"
    shell:
        job("present.table", "{wildcards.table:q} {input:q}")


rule history:
    input:
        lambda wildcards: inputs_of(graph.history, study_tables()),
    output:
        STUDY / "tables/history.tsv",
        STUDY / "tables/.history",
    log:
        LOGS / "history.log",
    localrule: True
    conda:
        ENVIRONMENT
    message:
        "Compare with the earlier site labels"
    shell:
        job("history.history")


rule study_report:
    input:
        report_inputs,
    output:
        [STUDY / name for name in targets.paper_files(plan)],
        STUDY / ".report",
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
    message:
        "Write the report and the tables for a paper"
    shell:
        job("present.report")


rule study_archive:
    input:
        archive_inputs,
    output:
        STUDY / ".archive",
        packed=STUDY / "archive.tar.gz",
    log:
        LOGS / "study_archive.log",
    localrule: True
    conda:
        ENVIRONMENT
    message:
        "Pack the study's records and code"
    shell:
        job("archive.archive", "{output.packed:q}")
