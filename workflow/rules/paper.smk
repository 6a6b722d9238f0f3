rule study_report:
    input:
        source_files("present/paper/*.py", "present/report/*.*", "flags.py"),
        rules.measurements.output,
        rules.overhead.output,
        [STUDY / name for name in targets.explanation_files(plan)],
        targets.figure_files(plan, plan.figures.named),
    output:
        [STUDY / name for name in targets.PAPER_FILES],
        html=report(
            STUDY / "report.html",
            caption="../report/report.rst",
            category="Answer",
            labels={"page": "report"},
        ),
    log:
        LOGS / "study_report/{study}.log",
    localrule: True
    conda:
        ENVIRONMENT
    params:
        settings=[
            plan.description,
            plan.scale,
            *plan.unsupplied,
            *plan.figures.named,
            *targets.explanation_files(plan),
        ],
    shell:
        python("flow.presenting", "report")


rule study_archive:
    input:
        rules.study_report.output.html,
        targets.config_files(plan, config),
    output:
        STUDY / "archive.tar.gz",
    log:
        LOGS / "study_archive/{study}.log",
    localrule: True
    conda:
        ENVIRONMENT
    params:
        settings=targets.archive_settings(config),
    shell:
        python("flow.presenting", "archive {output:q} {params.settings:q}")
