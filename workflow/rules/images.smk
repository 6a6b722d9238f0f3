rule install_tool:
    input:
        lambda wildcards: session.built_from(builds.tool_file(wildcards.tool)),
    output:
        layout.TOOLS / "{tool,compiler|skopeo}-{pins}/.installed",
    log:
        layout.BUILD_LOGS / "install_tool/{tool}-{pins}.log",
    localrule: True
    conda:
        ENVIRONMENT
    message:
        "Install the build tool {wildcards.tool}"
    shell:
        job("build.install_tool", "{wildcards.tool}")


rule payload:
    input:
        lambda wildcards: session.payload_needs(image_of(wildcards)),
    output:
        layout.IMAGES / "{image}/rootfs.tar",
    log:
        layout.BUILD_LOGS / "payload/{image}.log",
    localrule: True
    conda:
        ENVIRONMENT
    message:
        "Build the payload {wildcards.image}"
    shell:
        job("build.payload", "{wildcards.image}")


rule oci_image:
    input:
        lambda wildcards: image_of(wildcards).root_filesystem,
        lambda wildcards: session.retry_of(image_of(wildcards).oci_archive),
    output:
        archive=layout.IMAGES / "{image}/image.oci.tar",
        description=layout.IMAGES / "{image}/image.json",
    log:
        layout.BUILD_LOGS / "oci_image/{image}.log",
    localrule: True
    conda:
        ENVIRONMENT
    message:
        "Pack {wildcards.image} as an OCI image"
    shell:
        job("build.oci_image", "{wildcards.image}")


rule sif_image:
    input:
        converted_from("image.sif"),
    output:
        layout.IMAGES / "{image}/image.sif",
    log:
        layout.BUILD_LOGS / "sif_image/{image}.log",
    localrule: True
    conda:
        ENVIRONMENT
    message:
        "Convert {wildcards.image} to a .sif"
    shell:
        job("build.convert", "{output:q}")


rule ch_convert:
    input:
        converted_from("image.sqfs"),
    output:
        layout.IMAGES / "{image}/image.sqfs",
    log:
        layout.BUILD_LOGS / "ch_convert/{image}.log",
    localrule: True
    conda:
        ENVIRONMENT
    message:
        "Convert {wildcards.image} with ch-convert"
    shell:
        job("build.convert", "{output:q}")


rule convert_image:
    """For a runtime that names another `converted_file`."""
    input:
        converted_from("image.{format}"),
    output:
        layout.IMAGES / "{image}/image.{format,(?!(json|sif|sqfs)$)[a-z0-9-]+}",
    log:
        layout.BUILD_LOGS / "convert_image/{image}-{format}.log",
    localrule: True
    conda:
        ENVIRONMENT
    message:
        "Convert {wildcards.image} to .{wildcards.format}"
    shell:
        job("build.convert", "{output:q}")


rule prepare_input:
    input:
        lambda wildcards: session.input_needs(wildcards.name),
    output:
        directory(layout.INPUTS / "{name,[^/]+}"),
    log:
        layout.BUILD_LOGS / "prepare_input/{name}.log",
    localrule: True
    conda:
        ENVIRONMENT
    message:
        "Prepare the input {wildcards.name}"
    shell:
        job("build.prepare_input", "{output:q}")


rule fetch:
    """Download what the study needs into resources/downloads, for a machine with no network."""
    log:
        layout.BUILD_LOGS / "fetch.log",
    localrule: True
    conda:
        ENVIRONMENT
    message:
        "Download what the study needs"
    shell:
        job("build.fetch")


rule images:
    """Build the study's images and install its runtimes here, without measuring."""
    input:
        lambda wildcards: [f for each in session.images.values() for f in builds.image_files(each)],
    log:
        layout.BUILD_LOGS / "images.log",
    localrule: True
    conda:
        ENVIRONMENT
    message:
        "Install the study's runtimes"
    shell:
        job("build.install_runtimes")
