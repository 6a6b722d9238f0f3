usage:
  mandatory-flags:
    desc: >-
      Install Tare with pip into Snakemake's own environment first, from the same tag as the
      workflow: the rules import it. Tare builds the images that it measures, so it takes no
      Apptainer flag.
    flags: --keep-going --rerun-triggers mtime params
  software-stack-deployment:
    conda: true
    singularity: false
    singularity+conda: false
  report: true
