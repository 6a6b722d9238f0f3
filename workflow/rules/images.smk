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
        ancient(tool_prefix("skopeo") / ".installed"),
        lambda wildcards: queue.image_sources(wildcards.image),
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
        layout.IMAGES / "{image}/image.{format,(?!json$)[a-z0-9-]+}",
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
        lambda wildcards: queue.input_sources(wildcards.name),
    output:
        directory(layout.INPUTS / "{name,[^/]+}"),
    log:
        LOGS / "prepare_input/{name}.log",
    localrule: True
    conda:
        ENVIRONMENT
    shell:
        job("prepare_input {wildcards.name}")


rule fetch:
    """Download what the study needs into resources/downloads, for a machine with no network."""
    log:
        LOGS / "fetch.log",
    localrule: True
    conda:
        ENVIRONMENT
    shell:
        job("fetch")


rule images:
    """Build the study's images and install its runtimes here, without measuring."""
    input:
        lambda wildcards: [file for image in queue.images.values() for file in image_files(image)],
    log:
        LOGS / "images.log",
    localrule: True
    conda:
        ENVIRONMENT
    shell:
        job("install_runtimes")
