onstart:
    session.has_handlers = True


onsuccess:
    session.end(has_succeeded=True)


onerror:
    session.end(has_succeeded=False)


rule sum_up:
    """Fails if blocks are missing. A module's handlers do not run, and yours may replace these."""
    input:
        lambda wildcards: session.study_files(),
    output:
        call.summed_up,
    log:
        call.logs / "sum_up.log",
    localrule: True
    conda:
        ENVIRONMENT
    params:
        asked=lambda wildcards: session.asked(),
    message:
        "Sum up the study"
    shell:
        job("ending.sum_up", first="printf %s {params.asked:q} >{output:q};", logged="2>{log:q}")
