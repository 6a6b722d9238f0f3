description: >-
  Gantikow, Walter and Reich (2020): rootless Podman with runc and crun against Singularity, on a
  crash simulation, sysbench and STREAM. See docs/claims.md.
runtimes: &three [singularity, podman-runc, podman-crun]
skip_unavailable: true

variants:
  # Without the two things that the paper suspects: the seccomp filter, and the further namespaces.
  podman-open:
    runtime: podman-crun
    flags: [--security-opt=seccomp=unconfined, --pid=host, --uts=host, --cgroupns=host]

cases:
  # The site supplies the program `lsdyna` and the input `car2car`, a folder that holds this deck.
  - benchmark: lsdyna
    name: lsdyna short
    runtimes: &with-open [singularity, podman-runc, podman-crun, podman-open]
    input: car2car
    deck: Caravan-V03c-2400k-main-shell16-120ms.k
    options: [memory=600m, memory2=60m, endtime=0.02]
    nodes: 8
    ranks_per_node: 24
    run_time: 20 min
    explain: true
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
  - &calculix
    benchmark: calculix
    name: calculix short
    runtimes: *with-open
    across: 30
    steps: 1000
    threads: 24
    explain: true
    smoke: { blocks: 1, rounds: 1, steps: 10 }
  - { <<: *calculix, name: calculix long, runtimes: *three, steps: 6000, explain: false, smoke: { blocks: 1, rounds: 1, steps: 50 } }

  # One container for each rank, all started at once, as on one of the paper's nodes.
  - benchmark: startup
    name: ranks
    ranks_per_node: 24
    smoke: { blocks: 1, rounds: 1 }

  - benchmark: sysbench
    name: sysbench cpu
    runtimes: &with-control [singularity, podman-runc, podman-crun, control]
    max_prime: 40000000
    threads: 24
    rounds: 1
    smoke: { blocks: 1, rounds: 1 }

  # Three billion doubles in each array.
  - benchmark: stream
    name: stream
    runtimes: *with-control
    size: 24 GB
    threads: all
    smoke: { blocks: 1, rounds: 1 }

figures:
  fig2: { kind: values, benchmarks: [lsdyna, calculix], title: Solver time }
  fig3a: { kind: distribution, benchmarks: [sysbench], metrics: [cpu_latency_avg] }
  fig3b: { kind: values, benchmarks: [stream], metrics: [copy, scale, add, triad] }
  table3: { kind: forest, benchmarks: [lsdyna, calculix] }
  crun-and-runc: { kind: contrasts, benchmarks: [lsdyna, calculix] }
  many-ranks: { kind: values, cases: [ranks], metrics: [start, exit] }
  start-and-teardown:
    kind: values
    benchmarks: [lsdyna, calculix]
    metrics: [elapsed, "*wall_time", outside_solver]

# Thresholds are ours. `paper` is in our terms: a rate that falls by 20% is an overhead of 25%.
claims:
  G1:
    claim: Every runtime slows the crash simulation a little.
    source: Table 3
    <<: &mean-time
      cases: [lsdyna]
      stand_in: [calculix]
      over_cases: mean
    form: bound
    runtimes: *three
    over: 0%
    under: 6%
    paper: [1.85%, 5.1%]
  G2:
    claim: Podman with crun costs about as much as Singularity.
    source: Table 3
    <<: *mean-time
    form: bound
    runtimes: [podman-crun]
    against: [singularity]
    within: 1%
    paper: [0.19%]
  G3:
    claim: runc costs more than crun.
    source: Table 3
    <<: *mean-time
    form: order
    runtimes: [podman-runc]
    against: [podman-crun]
    paper: [3%]
  G4:
    claim: Seccomp or namespaces explain crun's gap to Singularity.
    source: a conjecture in section 4.1
    form: cause
    cases: [lsdyna short]
    stand_in: [calculix short]
    runtimes: [podman-crun]
    against: [singularity]
    without: podman-open
    margin: 0.1%
    paper: [0.36%]
  G5:
    claim: sysbench's CPU times hardly differ.
    source: section 4.2
    form: bound
    cases: [sysbench cpu]
    metrics: [cpu_latency_avg]
    within: 0.5%
    paper: [-0.4%, 0.4%]
  G6:
    claim: STREAM's results differ by under 1%.
    source: section 4.2
    form: bound
    cases: [stream]
    metrics: [copy, scale, add, triad]
    within: 1%
    paper: [-1%, 1%]
  G7:
    claim: With many ranks, start and teardown take longer under Podman than under Singularity.
    source: section 5
    form: order
    cases: [ranks]
    metrics: [total]
    runtimes: [podman-*]
    against: [singularity]
    paper: [20000 ms]
