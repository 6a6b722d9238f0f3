rule study_report:
    input:
        report_inputs,
    output:
        [STUDY / name for name in targets.PAPER_FILES],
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
        rules.study_report.output.html,
        targets.config_files(plan, call.origin.config),
    output:
        STUDY / "archive.tar.gz",
    log:
        LOGS / "study_archive.log",
    localrule: True
    conda:
        ENVIRONMENT
    params:
        # Snakemake packs the archive again when these change.
        settings=lambda wildcards: repr(targets.archive_settings(call.origin.config)),
    message:
        "Pack the study's records and code"
    shell:
        job("archive.archive", "{output:q}")
