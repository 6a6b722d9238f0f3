description: Every runtime on two short cases, and one runtime on three heavier ones.
blocks: 5
# The demo runs anywhere: it names the runtimes that do not work, and goes on without them.
skip_unavailable: true

runtimes:
  - control
  - apptainer
  - apptainer-unsquash
  - apptainer-sandbox
  - podman-crun
  - podman-runc
  - charliecloud
  - charliecloud-squashfs
  - namespaces

cases:
  - benchmark: startup

  - benchmark: stream
    name: stream
    repetitions: 5
    rounds: 1

  # A sandbox needs neither FUSE nor anything that the workflow cannot install.
  - benchmark: gromacs
    name: gromacs water
    runtimes: [apptainer-sandbox]
    atoms: 6000
    steps: 400
    threads: 2
    domains: 2
    rounds: 1

  - benchmark: fio
    name: fio
    runtimes: [apptainer-sandbox]
    operation: [randwrite, create]
    size: 64 MiB
    files: 3000
    rounds: 1

# Each is a target of its own: snakemake results/demo/figures/startup.pdf
figures:
  startup:
    kind: distribution
    cases: [startup]
    labels: { startup: Starting and ending a program that does nothing, total: Time }
  heatmap: heatmap
  values: values
  usage: { kind: usage, benchmarks: [gromacs, fio] }
  runs: { kind: runs, cases: [startup, stream] }

# snakemake results/demo/figures/paper.set
figure_sets:
  paper: [forest, startup]
