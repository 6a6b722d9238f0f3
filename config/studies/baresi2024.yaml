description: >-
  Baresi, Quattrocchi and Rasi (2024): six engines with their defaults, from start-up and footprint
  to servers and MPI. See docs/claims.md.
runtimes: [docker-default, podman-default, singularity-oci, singularity, charliecloud, sarus, balena]
skip_unavailable: true

variants:
  # As in the authors' scripts, each rank has namespaces of its own.
  apptainer-apart: { runtime: apptainer, flags: [--sharens=false] }

# Two images that differ only in size, and need no registry.
programs:
  small: { conda: [zlib] }
  large: { conda: [python=3.12] }

cases:
  - { benchmark: startup, name: startup, blocks: 5, rounds: 20, smoke: { blocks: 1, rounds: 1 } }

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

  - benchmark: lifecycle
    name: image-size
    program: [small, large]
    alive: 1
    smoke: { blocks: 1, rounds: 1, runtimes: [podman-default, charliecloud] }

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
  # These two stand in for BlogBench and Cassandra.
  - { benchmark: fileserver, name: fileserver, runtimes: *four, threads: all, storage: layer, smoke: *cloud }
  - { benchmark: postgres, name: postgres, runtimes: *four, threads: all, storage: layer, smoke: *cloud }

  # MPI. The site supplies the program `mpibench`.
  - benchmark: osu
    name: latency
    runtimes: &mpi [singularity, charliecloud]
    nodes: 2
    smoke: { blocks: 1, rounds: 1 }
  - { benchmark: osu, name: latency-one-node, runtimes: *mpi, ranks_per_node: 2, smoke: { blocks: 1, rounds: 1 } }
  - benchmark: osu
    name: alltoall
    runtimes: &both-ways [singularity, charliecloud, apptainer-apart]
    test: alltoall
    max_size: 4M
    nodes: [2, 4, 7]
    ranks_per_node: 30
    smoke: *hpc
  - benchmark: mpibench
    name: mpibench
    runtimes: *both-ways
    operation: [Scatter, Gather]
    max_size: 64k
    nodes: [2, 4, 7]
    ranks_per_node: 60
    smoke: *hpc
  # For a site without mpiBench.
  - benchmark: osu
    name: scatter
    runtimes: *both-ways
    test: scatter
    max_size: 64k
    nodes: 7
    ranks_per_node: 60
    smoke: { blocks: 1, rounds: 1, runtimes: [apptainer-apart] }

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
  table3: { kind: values, cases: [images, image-size], metrics: [start, stop] }
  table7:
    kind: heatmap
    cases: [osrates, python, sevenzip, openssl, stream, threaded-io, sockperf]
    metrics:
      [files, processes, threads, programs, allocations, total, sign, add, copy, fileio_*_throughput, messages, latency]
  table8:
    kind: heatmap
    cases: [apache, nginx, fileserver, sqlite, redis, postgres]
    metrics: [requests, reads, writes, elapsed, get, set, transactions]

# Thresholds are ours. `paper` is in our terms: a rate that falls by 20% is an overhead of 25%.
claims:
  A1:
    claim: Charliecloud starts fastest, then a SIF, then Podman and Docker, then Singularity from an OCI image.
    source: Table 3, Ubuntu
    form: order
    cases: [startup]
    metrics: [start]
    parts:
      - { runtimes: [singularity], against: [charliecloud], paper: [120 ms] }
      - { runtimes: &engines [podman-default, docker-default], against: [singularity], paper: [619 ms, 746 ms] }
      - { runtimes: [singularity-oci], against: *engines, paper: [884 ms, 1011 ms] }
  A2:
    claim: Only Podman starts more slowly from CentOS than from Alpine.
    source: Table 3
    <<: &by-image
      metrics: [start]
      parts:
        - { form: trend, runtimes: [podman-default], direction: grows, paper: [853 ms] }
        - form: bound
          runtimes: [docker-default, singularity-oci, singularity, charliecloud, sarus, balena]
          within: 100 ms
          paper: [1 ms, 96 ms]
    cases: [images program=* alive=1]
    between: [program=alpine, program=centos]
  A2-controlled:
    claim: The same from a large image and a small one that are otherwise alike.
    source: Table 3
    <<: *by-image
    cases: [image-size]
    between: [program=small, program=large]
  A3:
    claim: With 100 containers alive, only Podman's start changes by over 400 ms.
    source: Table 4 minus Table 3, Ubuntu
    form: bound
    cases: [lifecycle]
    metrics: [start]
    between: [alive=1, alive=100]
    parts:
      - { runtimes: [podman-default], over: 400 ms, paper: [901 ms] }
      - runtimes: [docker-default, singularity-oci, singularity, balena]
        within: 400 ms
        paper: [-259 ms, 347 ms]
  A4:
    claim: 7-Zip, OpenSSL and memory bandwidth change by at most 3%.
    source: Table 7
    form: bound
    cases: [sevenzip, openssl, stream]
    within: 3%
    paper: [-1%, 3%]
  A5:
    claim: Python is much slower under Docker, Podman and balenaEngine, and unchanged under the rest.
    source: Table 7
    form: bound
    cases: [python]
    metrics: [total]
    parts:
      - { runtimes: [docker-default, podman-default, balena], over: 20%, paper: [29%] }
      - { runtimes: [singularity-oci, singularity, charliecloud, sarus], within: 2%, paper: [0%] }
  A6:
    claim: Docker creates files more slowly.
    source: Table 7, where the rate falls by 41%
    form: bound
    cases: [osrates]
    metrics: [files]
    runtimes: [docker-default]
    over: 25%
    paper: [69%]
  A7:
    claim: Applications lose little, except nginx and the file server's reads under Docker.
    source: Table 8, with our file server for BlogBench and PostgreSQL for Cassandra
    form: bound
    parts:
      - cases: [apache, nginx, fileserver, sqlite, redis, postgres]
        runtimes: [podman-default, singularity-oci, singularity]
        under: 5%
        paper: [-18%, 1%]
      - { cases: [apache, sqlite, redis, postgres], runtimes: [docker-default], under: 5%, paper: [-13%, 2%] }
      - { cases: [nginx, fileserver], runtimes: [docker-default], over: 5%, paper: [16%, 19%] }
  A8:
    claim: MPI's ping-pong latency is about native's.
    source: Figure 4a
    form: bound
    cases: [latency, latency-one-node]
    within: 5%
    paper: [0%]
  A9:
    claim: With a node's ranks in the same namespaces, collectives lose more at 64 B than at 64 KiB.
    source: section 4.6.1
    <<: &collectives
      form: trend
      between_points: [size=64, size=65536]
      direction: shrinks
      parts:
        - { cases: [alltoall nodes=7], paper: [-50%, -17%] }
        - { cases: [mpibench * nodes=7], stand_in: [scatter], paper: [-80%, -23%] }
    runtimes: *mpi
  A9-published:
    claim: The same with each rank in namespaces of its own.
    source: section 4.6.1
    <<: *collectives
    runtimes: [apptainer-apart]
