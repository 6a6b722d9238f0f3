description: Two real programs, one real cost, and every runtime's start.
# Ten blocks of three rounds are the thirty launches a side that a reassuring verdict needs.
blocks: 10
# The demo runs anywhere: it names the runtimes that do not work, and goes on without them.
skip_unavailable: true

runtimes:
  [control, apptainer, apptainer-sandbox, podman-crun, podman-runc, charliecloud, charliecloud-squashfs]

cases:
  # A sandbox needs neither FUSE nor anything that the workflow cannot install.
  - benchmark: gromacs
    name: gromacs water
    runtimes: [apptainer-sandbox]
    atoms: 6000
    steps: 400
    threads: 2
    rounds: 3

  - benchmark: command
    name: GNU sort
    runtimes: [control, apptainer-sandbox]
    command: [bash, -c, seq 500000 | sort --general-numeric-sort --reverse | tail -1]
    run_time: 1s
    rounds: 3
    smoke: { command: [bash, -c, seq 100000 | sort --general-numeric-sort --reverse | tail -1] }

  # Podman filters every system call.
  - benchmark: syscalls
    name: system calls
    runtimes: [apptainer, podman-crun, podman-runc]
    iterations: 600 000
    blocks: 5
    rounds: 6
    smoke: { iterations: 200 000 }

  - benchmark: startup
    name: startup
    blocks: 5
    rounds: 6

# Each is a target of its own: snakemake results/demo/figures/startup.pdf
figures:
  startup:
    kind: distribution
    cases: [startup]
    labels: { startup: Starting and ending a program that does nothing, total: Time }
  heatmap: heatmap
  contrasts: { kind: contrasts, cases: [system calls] }
  values: values
  runs: { kind: runs, cases: [startup, GNU sort] }

# snakemake results/demo/figures/paper.set
figure_sets:
  paper: [forest, startup]
