TIME_LIMIT = "{resources.runtime}" if plan.site.uses_slurm else ""


rule freeze_plan:
    """Takes the project for this call, and asks Slurm whether it would run the jobs."""
    input:
        call.origin_file,
    output:
        call.frozen_plan,
        work=call.work_file,
    log:
        call.logs / "freeze_plan.log",
    localrule: True
    conda:
        ENVIRONMENT
    params:
        work=lambda wildcards: session.waves.as_json(),
        session=session,
    message:
        "{params.session.forecast}"
    shell:
        job("plan.freeze", first="printf %s {params.work:q} >{output.work:q};")


rule prepare_runtimes:
    input:
        call.frozen_plan,
        builds.image_files(session.builds.trial),
    output:
        call.prepared,
    log:
        call.logs / "prepare_runtimes.log",
    localrule: True
    conda:
        ENVIRONMENT
    message:
        "Install the runtimes"
    shell:
        job("build.prepare_runtimes")


rule preflight:
    input:
        call.prepared,
    output:
        call.preflight,
    log:
        call.logs / "preflight.log",
    conda:
        ENVIRONMENT
    threads: WHOLE_NODE
    resources:
        **rule_resources(plan.site, lambda wildcards: short_request(call)),
    message:
        "Try each runtime on a node"
    shell:
        job("node.preflight")


rule measure:
    input:
        call.preflight,
        session.files_for,
    output:
        call.receipts,
    log:
        call.logs / "measure-{runtime}-{batch}.log",
    priority: lambda wildcards: 10**6 - int(wildcards.batch)
    # A batch that is run again measures only what is still open.
    retries: 2
    conda:
        ENVIRONMENT
    threads: WHOLE_NODE
    resources:
        **rule_resources(plan.site, session.request),
    params:
        what=lambda wildcards: session.describe(wildcards),
    message:
        "Measure {params.what}"
    shell:
        job("batch.measure", f"{{wildcards.batch}} {TIME_LIMIT}")


checkpoint look:
    input:
        lambda wildcards: session.waves.before_look(int(wildcards.wave), int(wildcards.look)),
    output:
        call.looks,
    log:
        call.logs / "look-{wave}-{look}.log",
    localrule: True
    conda:
        ENVIRONMENT
    threads: ALL_CORES
    message:
        "Decide which comparisons need more blocks (look {wildcards.look})"
    shell:
        job("look.look", "{wildcards.wave} {wildcards.look}")


rule clear_node:
    input:
        call.frozen_plan,
    output:
        call.cleared / "{host}",
    log:
        call.logs / "clear-{host}.log",
    conda:
        ENVIRONMENT
    resources:
        **rule_resources(plan.site, lambda wildcards: short_request(call, wildcards.host)),
    message:
        "Remove the staged images from {wildcards.host}"
    shell:
        job("node.clear_staged", "{output:q}")


rule clear_staged:
    input:
        call.frozen_plan,
        lambda wildcards: session.staged_hosts(),
    log:
        call.logs / "clear_staged.log",
    localrule: True
    conda:
        ENVIRONMENT
    message:
        "Remove the staged images from this machine"
    shell:
        job("node.clear_staged")
