description: >-
  Pathak (2026): Apptainer, Podman and Charliecloud on two nodes, with the OSU benchmarks, IOR and
  mdtest. See docs/claims.md.
runtimes: [apptainer, podman-crun, charliecloud]
skip_unavailable: true

cases:
  - benchmark: osu
    name: osu
    test: suite
    nodes: 2
    smoke: { blocks: 1, rounds: 1 }

  # The site supplies the programs `ior` and `mdtest`, and the storage `shared` (NFS in the paper).
  - &ior
    benchmark: ior
    name: ior
    transfer_size: 1 MiB
    block_size: 16 MiB
    segments: 16
    nodes: 2
    ranks_per_node: 4
    storage: shared
    smoke: { blocks: 1, rounds: 1 }

  - &mdtest
    benchmark: mdtest
    name: mdtest
    files: 1000
    iterations: 3
    folder_per_rank: true
    nodes: 2
    ranks_per_node: 4
    storage: shared
    smoke: { blocks: 1, rounds: 1 }

  # As in the author's logs, a node reads what it has just written, and may find it in its cache.
  - { <<: *ior, name: ior-published, fsync: false, reorder: false, direct: false }
  - { <<: *mdtest, name: mdtest-published, reorder: false }

  # The same amounts with a program that Tare installs, and on the nodes' own disks too.
  - benchmark: fio
    name: fio data
    operation: [write, read]
    size: 256 MiB
    block_size: 1 MiB
    nodes: 2
    ranks_per_node: 4
    storage: [shared, local]
    smoke: { blocks: 1, rounds: 1, runtimes: [apptainer] }

  - benchmark: fio
    name: fio metadata
    operation: [create, stat, delete]
    files: 1000
    nodes: 2
    ranks_per_node: 4
    storage: [shared, local]
    smoke: { blocks: 1, rounds: 1, runtimes: [podman-crun], operation: create }

figures:
  fig5: { kind: curve, benchmarks: [osu], metrics: [latency] }
  fig6: { kind: curve, benchmarks: [osu], metrics: [bw] }
  fig7: { kind: curve, benchmarks: [osu], metrics: [bibw] }
  fig8: { kind: curve, benchmarks: [osu], metrics: [allreduce] }
  fig9: { kind: values, benchmarks: [ior, fio], metrics: [write_*] }
  fig10: { kind: values, benchmarks: [ior, fio], metrics: [read_*] }
  fig11-15: { kind: usage, benchmarks: [osu] }
  fig16-20: { kind: usage, cases: [ior, mdtest, fio data] }
  table7: { kind: values, benchmarks: [osu], metrics: [wall_time] }
  table10:
    kind: values
    cases: [mdtest, mdtest-published]
    metrics: [file_creation, file_stat, file_read, file_removal, tree_creation, tree_removal]
  table10-fio: { kind: values, cases: [fio metadata] }

# Thresholds are ours. `paper` is in our terms: a rate that falls by 20% is an overhead of 25%.
claims:
  P1:
    claim: MPI latency is hardly above native's.
    source: section 4.1.1 and Table 3, whose largest difference is a speed-up
    form: bound
    cases: [osu]
    logs: [osu-latency]
    metrics: [latency]
    under: 4%
    paper: [-8.2%, 3.5%]
  P2:
    claim: Containers lose bandwidth at 64 KiB.
    source: section 4.1.2 and Table 4
    form: bound
    cases: [osu]
    logs: [osu-bw]
    metrics: [bw]
    points: [size=65536]
    over: 5%
    paper: [10.5%, 25.7%]
  P3:
    claim: Allreduce takes at most 20% longer.
    source: section 4.1.4
    form: bound
    cases: [osu]
    logs: [osu-allreduce]
    metrics: [allreduce]
    under: 20%
    paper: [20%]
  P4:
    claim: Write bandwidths agree.
    source: Table 8
    form: bound
    cases: [ior]
    stand_in: [fio data operation=write storage=shared]
    logs: [ior-write]
    metrics: [write_bw]
    within: 2%
    paper: [-0.9%, 0.3%]
  P5:
    claim: Podman reads twice as fast as native, and the other two at native's bandwidth.
    source: Table 9, where only their time is fourfold
    <<: &reads
      form: bound
      metrics: [read_bw]
      parts:
        - { runtimes: [podman*], under: -33%, paper: [-50%] }
        - { runtimes: [apptainer, charliecloud], within: 5%, paper: [-0.4%] }
    cases: [ior-published]
    logs: [ior-read]
  P5-controlled:
    claim: The same when no node reads from its own cache.
    source: Table 9
    <<: *reads
    cases: [ior]
    stand_in: [fio data operation=read storage=shared]
  P6:
    claim: Charliecloud stats files faster than native.
    source: Table 10
    <<: &stats
      form: bound
      metrics: [file_stat]
      runtimes: [charliecloud]
      under: -5%
      paper: [-13.9%]
    cases: [mdtest-published]
    stand_in: [fio metadata operation=stat storage=shared]
    logs: [mdtest]
  P6-controlled:
    claim: The same when each node stats the other's files.
    source: Table 10
    <<: *stats
    cases: [mdtest]
  P7:
    claim: Podman and Apptainer create trees more slowly.
    source: Table 10
    form: bound
    cases: [mdtest]
    logs: [mdtest]
    metrics: [tree_creation]
    over: 20%
    parts:
      - { runtimes: [podman*], paper: [46%] }
      - { runtimes: [apptainer], paper: [80%] }
  P8:
    claim: During I/O, Apptainer takes more memory than Podman, and Podman more than Charliecloud.
    source: section 5.3
    form: order
    cases: [ior]
    stand_in: [fio data operation=write storage=shared]
    metrics: [node_memory_mean]
    margin: 10 MiB
    parts:
      - { runtimes: [apptainer], against: [podman*], paper: [38 MiB, 57 MiB] }
      - { runtimes: [podman*], against: [charliecloud] }
