workflow.register_resource("shared_storage", 1)


rule prepare_runtimes:
    input:
        image_files(trial_image(site)),
    output:
        call.prepared,
    log:
        LOGS / "prepare_runtimes.log",
    localrule: True
    conda:
        ENVIRONMENT
    params:
        runtimes=lambda wildcards: queue.runtimes_to_try(),
    shell:
        job("prepare_runtimes {params.runtimes}")


checkpoint preflight:
    input:
        call.prepared,
    output:
        call.preflight,
    log:
        LOGS / "preflight.log",
    conda:
        ENVIRONMENT
    threads: whole_machine()
    resources:
        **node_resources(),
        runtime=preflight_request(site).minutes,
        mem_mb=preflight_request(site).memory_mib,
    shell:
        job("preflight")


rule images_ready:
    input:
        lambda wildcards: queue.files_to_build(),
    output:
        touch(call.ready),
    localrule: True


rule measure:
    input:
        call.ready,
    output:
        call.receipts,
    log:
        LOGS / "measure/{case}/{runtime}/{block}.log",
    priority: queue.priority()
    conda:
        ENVIRONMENT
    threads: whole_machine()
    resources:
        **node_resources(),
        **queue.resources(),
    shell:
        job("measure {wildcards.case} {wildcards.runtime} {wildcards.block}")


checkpoint first_blocks:
    input:
        lambda wildcards: queue.first_wave(),
    output:
        touch(call.first_blocks),
    localrule: True


rule all_blocks:
    input:
        lambda wildcards: session.receipts(checkpoints),
    output:
        touch(f"{call.measured}-{{comparisons}}"),
    localrule: True


rule clear_node:
    output:
        touch(call.folder / "cleared/{host}"),
    log:
        LOGS / "clear_node/{host}.log",
    conda:
        ENVIRONMENT
    resources:
        **{
            **node_resources(),
            "slurm_extra": lambda wildcards: f"--exclusive --nodelist={wildcards.host}",
        },
        runtime=preflight_request(site).minutes,
        mem_mb=preflight_request(site).memory_mib,
    shell:
        job("clear_staged")


rule clear_staged:
    input:
        staged_hosts,
    log:
        LOGS / "clear_staged.log",
    localrule: True
    conda:
        ENVIRONMENT
    shell:
        job("clear_staged")
