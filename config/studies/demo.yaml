description: Every runtime on two short cases, and some on four heavier ones.
# A comparison stops once it is decided. The budget must hold all first looks on any machine,
# and STREAM's arrays grow with the cache.
blocks: auto
budget: 30m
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
  # Thirty launches a side, which a reassuring verdict needs.
  - benchmark: startup
    name: startup
    blocks: 5
    rounds: 6

  - benchmark: syscalls
    name: system calls
    iterations: 250 000
    rounds: auto

  # Fifteen passes over the arrays, in 40 rounds. These share one launch, so a reassuring verdict
  # takes 30 blocks.
  - benchmark: stream
    name: stream
    runtimes: [control, apptainer-sandbox, podman-crun, charliecloud]
    sliced: true
    threads: 2
    repetitions: 120
    rounds: auto

  # Deciding these at 2% takes far longer than a demo should, so they get five short blocks.
  # A sandbox needs neither FUSE nor anything that the workflow cannot install.
  - benchmark: gromacs
    name: gromacs water
    runtimes: [apptainer-sandbox]
    atoms: 6000
    steps: 200
    threads: 2
    domains: 2
    blocks: 5
    rounds: 1

  - benchmark: fio
    name: fio
    runtimes: [apptainer-sandbox]
    operation: [randwrite, create]
    size: 32 MiB
    files: 1500
    blocks: 5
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
