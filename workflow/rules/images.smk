rule install_tool:
    input:
        lambda wildcards: session.builds.tool(wildcards.tool),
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
        lambda wildcards: session.builds.payload(wildcards.image),
    output:
        IMAGE / "rootfs.tar",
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
        IMAGE / "rootfs.tar",
        lambda wildcards: session.builds.retry(session.builds.images[wildcards.image].oci_archive),
    output:
        archive=IMAGE / "image.oci.tar",
        description=IMAGE / "image.json",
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
        IMAGE / "rootfs.tar",
        IMAGE / "image.oci.tar",
        IMAGE / "image.json",
        lambda wildcards: session.builds.conversion(wildcards.image, "image.sif"),
    output:
        IMAGE / "image.sif",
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
        IMAGE / "rootfs.tar",
        IMAGE / "image.oci.tar",
        IMAGE / "image.json",
        lambda wildcards: session.builds.conversion(wildcards.image, "image.sqfs"),
    output:
        IMAGE / "image.sqfs",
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
        IMAGE / "rootfs.tar",
        IMAGE / "image.oci.tar",
        IMAGE / "image.json",
        lambda wildcards: session.builds.conversion(wildcards.image, f"image.{wildcards.format}"),
    output:
        IMAGE / "image.{format,(?!(json|sif|sqfs)$)[a-z0-9-]+}",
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
        lambda wildcards: session.builds.input(wildcards.name),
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
        [builds.image_files(image) for image in session.builds.images.values()],
    log:
        layout.BUILD_LOGS / "images.log",
    localrule: True
    conda:
        ENVIRONMENT
    message:
        "Install the study's runtimes"
    shell:
        job("build.install_runtimes")
