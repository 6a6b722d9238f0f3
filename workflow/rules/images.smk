rule install_tool:
    output:
        layout.TOOLS / "{environment,compiler|skopeo}-{pins}/.installed",
    log:
        LOGS / "install_tool/{environment}-{pins}.log",
    localrule: True
    conda:
        ENVIRONMENT
    shell:
        job("install_tool {wildcards.environment}")


rule payload:
    input:
        ancient(tool_prefix("compiler") / ".installed"),
    output:
        layout.IMAGES / "{image}/rootfs.tar",
    log:
        LOGS / "payload/{image}.log",
    localrule: True
    conda:
        ENVIRONMENT
    shell:
        job("payload {wildcards.image}")


rule oci_image:
    input:
        rules.payload.output,
        ancient(tool_prefix("skopeo") / ".installed"),
    output:
        archive=layout.IMAGES / "{image}/image.oci.tar",
        description=layout.IMAGES / "{image}/image.json",
    log:
        LOGS / "oci_image/{image}.log",
    localrule: True
    conda:
        ENVIRONMENT
    shell:
        job("oci_image {wildcards.image}")


rule convert_image:
    input:
        rules.payload.output,
        rules.oci_image.output,
    output:
        layout.IMAGES / "{image}/image.{format,sif|sqfs}",
    log:
        LOGS / "convert_image/{image}-{format}.log",
    localrule: True
    conda:
        ENVIRONMENT
    shell:
        job("convert_image {wildcards.image} image.{wildcards.format}")


rule prepare_input:
    input:
        lambda wildcards: map(ancient, image_files(queue.case_with_input(wildcards.name).image)),
    output:
        directory(layout.INPUTS / "{name,[^/]+}"),
    log:
        LOGS / "prepare_input/{name}.log",
    localrule: True
    conda:
        ENVIRONMENT
    shell:
        job("prepare_input {wildcards.name}")
