description: Every runtime on three short cases, and one runtime on four heavier ones.
# A comparison stops once it is decided, and all of them when the budget is spent.
blocks: auto
budget: 3m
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
    blocks: 5

  - benchmark: syscalls
    name: system calls
    iterations: 200 000
    rounds: auto

  - benchmark: syscalls
    name: CPU loop
    work: compute
    iterations: 30 000 000
    rounds: auto

  # A sandbox needs neither FUSE nor anything that the workflow cannot install.
  - benchmark: stream
    name: stream
    runtimes: [apptainer-sandbox]
    repetitions: 5
    rounds: auto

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
  contrasts: { kind: contrasts, cases: [system calls] }
  values: values
  usage: { kind: usage, benchmarks: [gromacs, fio] }
  runs: { kind: runs, cases: [startup, stream] }

# snakemake results/demo/figures/paper.set
figure_sets:
  paper: [forest, startup]
