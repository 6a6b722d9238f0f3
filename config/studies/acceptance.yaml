description: What each runtime costs after an upgrade, from cold starts to MPI, I/O and GPUs.
blocks: auto
# In node-hours. Measuring stops earlier where everything is decided.
# Raise it if the dry run says that the first blocks may not fit.
budget: 8h
# What the site lacks is named and left out: a runtime, or the storage called `shared`.
skip_unavailable: true

# Replace these with the runtimes that your site offers.
runtimes: [control, apptainer, podman-crun, charliecloud]

# The cases need two nodes of 16 cores, and one node with a GPU.
cases:
  - benchmark: imports
    name: imports
    ranks_per_node: 16
    image_on: shared
    cache: [cold, warm]
    rounds: 1
    run_time: 4s
    smoke: { modules: [numpy], ranks_per_node: 1 }

  - &startup
    benchmark: startup
    name: startup by ranks
    ranks_per_node: [2, 16]
    image_on: shared
    cache: [cold, warm]
    rounds: 1
    # Two ranks are the most at smoke scale.
    smoke: { ranks_per_node: [1, 2] }
  - <<: *startup
    name: startup by nodes
    nodes: [1, 2]
    ranks_per_node: 8
    # With one round, its first point would be the same work as the case above.
    smoke: { ranks_per_node: 1, rounds: 2 }

  - &deploy
    benchmark: deploy
    name: deploy by size
    runtimes: [apptainer, podman-crun, charliecloud]
    size: [64M, 256M, 1G]
    rounds: 1
    smoke: { size: [2M, 8M] }
  - <<: *deploy
    name: deploy by files
    size: 64M
    files: [2000, 20000]
    smoke: { size: 4M, files: [10, 100] }

  - benchmark: lammps
    name: lammps
    nodes: [1, 2]
    ranks_per_node: 16
    rounds: 2

  - benchmark: gpu
    name: gpu
    gpus: 1
    rounds: 1

  # One size each, since a comparison goes on until all its sizes are decided.
  - { benchmark: osu, name: MPI latency, nodes: 2, min_size: 8, max_size: 8, rounds: 2 }
  - { benchmark: osu, name: MPI bandwidth, nodes: 2, test: bw, min_size: 1M, max_size: 1M, iterations: 50, rounds: 2 }

  - benchmark: fio
    name: shared storage
    storage: shared
    operation: [write, create]
    size: 256 MiB
    files: 2000
    rounds: 2

figures:
  heatmap: heatmap
  contrasts: contrasts
  imports: { kind: values, cases: [imports] }
  startup-ranks: { kind: scaling, cases: [startup by ranks], x: ranks, metrics: [start] }
  startup-nodes: { kind: scaling, cases: [startup by nodes], x: nodes, metrics: [start] }
  deploy: { kind: scaling, cases: [deploy by size], x: size, metrics: [total, peak_memory, disk] }
  deploy-files: { kind: scaling, cases: [deploy by files], x: files }
  lammps: { kind: scaling, cases: [lammps], x: nodes }
  gpu: { kind: values, cases: [gpu], metrics: ["*"] }
  mpi: { kind: values, benchmarks: [osu] }
  storage: { kind: values, benchmarks: [fio] }
