description: >-
  Gantikow, Walter and Reich (2020): rootless Podman with runc and crun against Singularity, on a
  crash simulation, sysbench and STREAM. See docs/papers.md.
runtimes: [singularity, podman-runc, podman-crun]
blocks: 6
skip_unavailable: true

cases:
  # The site supplies the program `lsdyna` and the input `car2car`, a folder that holds this deck.
  - benchmark: lsdyna
    name: lsdyna short
    input: car2car
    deck: Caravan-V03c-2400k-main-shell16-120ms.k
    options: [memory=600m, memory2=60m, endtime=0.02]
    nodes: 8
    ranks_per_node: 24
    run_time: 20 min
    memory: 64 GiB
    smoke: { blocks: 1, rounds: 1 }

  - benchmark: lsdyna
    name: lsdyna long
    input: car2car
    deck: Caravan-V03c-2400k-main-shell16-120ms.k
    options: [memory=600m, memory2=60m]
    nodes: 8
    ranks_per_node: 24
    run_time: 2 h
    memory: 64 GiB
    smoke: { blocks: 1, rounds: 1 }

  # The open stand-in. As in the paper, the long run is six times the short one.
  - benchmark: calculix
    name: calculix
    across: 30
    steps: [1000, 6000]
    threads: 24
    smoke: { blocks: 1, rounds: 1, steps: [10, 50] }

  - benchmark: sysbench
    name: sysbench cpu
    max_prime: 40000000
    threads: 24
    blocks: 25
    rounds: 1
    smoke: { blocks: 1, rounds: 1 }

  # Three billion doubles in each array.
  - benchmark: stream
    name: stream
    size: 24 GB
    threads: all
    blocks: 5
    smoke: { blocks: 1, rounds: 1 }

figures:
  fig2: { kind: values, benchmarks: [lsdyna, calculix], title: Solver time }
  fig3a: { kind: distribution, benchmarks: [sysbench], metrics: [cpu_latency_avg] }
  fig3b: { kind: values, benchmarks: [stream], metrics: [copy, scale, add, triad] }
  table3: { kind: forest, benchmarks: [lsdyna, calculix] }
  start-and-teardown:
    kind: values
    benchmarks: [lsdyna, calculix]
    metrics: [elapsed, "*wall_time", outside_solver]
