description: >-
  Baresi, Quattrocchi and Rasi (2024): six engines with their defaults, from start-up and footprint
  to servers and MPI. See docs/papers.md.
runtimes: [docker-default, podman-default, singularity-oci, singularity, charliecloud, sarus, balena]
blocks: 5
skip_unavailable: true

cases:
  - { benchmark: startup, name: startup, rounds: 20, smoke: { blocks: 1, rounds: 1 } }

  - benchmark: lifecycle
    name: lifecycle
    alive: [1, 25, 50, 100]
    smoke: { blocks: 1, rounds: 1, alive: [1, 3], runtimes: [podman-default, charliecloud] }

  # The site supplies these three images, as programs.
  - benchmark: lifecycle
    name: images
    program: [ubuntu, centos, alpine]
    alive: [1, 100]
    smoke: { blocks: 1, rounds: 1, alive: 1 }

  # The resource-level suite.
  - { benchmark: osrates, name: osrates, storage: layer, smoke: &cloud { blocks: 1, rounds: 1, runtimes: [podman-default] } }
  - { benchmark: python, name: python, smoke: *cloud }
  - { benchmark: sevenzip, name: sevenzip, threads: all, smoke: &hpc { blocks: 1, rounds: 1, runtimes: [charliecloud] } }
  - { benchmark: openssl, name: openssl, threads: all, smoke: *hpc }
  - { benchmark: stream, name: stream, threads: all, smoke: *hpc }
  - benchmark: sysbench
    name: threaded-io
    test: fileio
    mode: [seqrd, seqwr]
    threads: 4
    storage: layer
    smoke: *cloud
  - { benchmark: sockperf, name: sockperf, test: [throughput, ping-pong, under-load], smoke: *hpc }

  # The application-level suite, for which the paper keeps four engines.
  - benchmark: apache
    name: apache
    runtimes: &four [docker-default, podman-default, singularity-oci, singularity]
    threads: all
    smoke: *cloud
  - { benchmark: nginx, name: nginx, runtimes: *four, threads: all, smoke: *cloud }
  - { benchmark: sqlite, name: sqlite, runtimes: *four, threads: [1, 32], storage: layer, smoke: *cloud }
  - { benchmark: redis, name: redis, runtimes: *four, smoke: *cloud }

  # MPI. The site supplies the program `mpibench`.
  - benchmark: osu
    name: latency
    runtimes: &mpi [singularity, charliecloud]
    nodes: 2
    smoke: { blocks: 1, rounds: 1 }
  - { benchmark: osu, name: latency-one-node, runtimes: *mpi, ranks_per_node: 2, smoke: { blocks: 1, rounds: 1 } }
  - benchmark: osu
    name: alltoall
    runtimes: *mpi
    test: alltoall
    max_size: 4M
    nodes: [2, 4, 7]
    ranks_per_node: 30
    smoke: *hpc
  - benchmark: mpibench
    name: mpibench
    runtimes: *mpi
    operation: [Scatter, Gather]
    max_size: 64k
    nodes: [2, 4, 7]
    ranks_per_node: 60
    smoke: *hpc

figures:
  fig1: { kind: distribution, cases: [startup], metrics: [start, exit] }
  fig2: { kind: scaling, cases: [lifecycle, images], x: alive, metrics: [start, stop] }
  fig3a: { kind: scaling, cases: [lifecycle], x: alive, metrics: [memory_per_container] }
  fig3b: { kind: footprint, cases: [lifecycle, images] }
  fig4a: { kind: curve, cases: [latency] }
  fig4b: { kind: curve, cases: [alltoall] }
  # 64 B and 64 KiB. One pattern, since a smoke run stops short of the second.
  fig4cd: { kind: scaling, cases: [alltoall], x: ranks, points: &two-sizes ["size=6[45]*"] }
  fig4ef: { kind: curve, cases: [mpibench] }
  fig4gh: { kind: scaling, cases: [mpibench], x: ranks, metrics: [Gather], points: *two-sizes }
  table7:
    kind: heatmap
    cases: [osrates, python, sevenzip, openssl, stream, threaded-io, sockperf]
    metrics:
      [files, processes, threads, programs, allocations, total, sign, add, copy, fileio_*_throughput, messages, latency]
  table8: { kind: heatmap, cases: [apache, nginx, sqlite, redis], metrics: [requests, elapsed, get, set] }
