workflow.register_resource("shared_storage", 1)


rule prepare_runtimes:
    input:
        image_files(trial_image(site)),
    output:
        call.prepared,
    localrule: True
    params:
        runtimes=lambda wildcards: queue.runtimes_to_try(),
    log:
        LOGS / "prepare_runtimes.log",
    conda:
        ENVIRONMENT
    shell:
        job("prepare_runtimes {params.runtimes}")


checkpoint preflight:
    input:
        call.prepared,
    output:
        call.preflight,
    threads: whole_machine()
    resources:
        **node_resources(),
        runtime=preflight_request(site).minutes,
        mem_mb=preflight_request(site).memory_mib,
    log:
        LOGS / "preflight.log",
    conda:
        ENVIRONMENT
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
    priority: queue.priority
    threads: whole_machine()
    resources:
        **node_resources(),
        nodes=lambda wildcards: queue.request(wildcards).nodes,
        tasks=lambda wildcards: queue.request(wildcards).tasks,
        cpus_per_task=lambda wildcards: queue.request(wildcards).cpus_per_task,
        mem_mb=lambda wildcards: queue.request(wildcards).memory_mib,
        runtime=lambda wildcards: queue.request(wildcards).minutes,
        shared_storage=queue.uses_shared_storage,
    log:
        LOGS / "measure/{case}/{runtime}/{block}.log",
    conda:
        ENVIRONMENT
    shell:
        job("measure {wildcards.case} {wildcards.runtime} {wildcards.block}")


checkpoint first_blocks:
    input:
        lambda wildcards: queue.first_wave(),
    output:
        touch(call.first_blocks),
    localrule: True


rule clear_node:
    output:
        touch(call.folder / "cleared/{host}"),
    resources:
        **{
            **node_resources(),
            "slurm_extra": lambda wildcards: f"--exclusive --nodelist={wildcards.host}",
        },
        runtime=preflight_request(site).minutes,
        mem_mb=preflight_request(site).memory_mib,
    log:
        LOGS / "clear_node/{host}.log",
    conda:
        ENVIRONMENT
    shell:
        job("clear_staged")


rule clear_staged:
    input:
        staged_hosts,
    localrule: True
    log:
        LOGS / "clear_staged.log",
    conda:
        ENVIRONMENT
    shell:
        job("clear_staged")
