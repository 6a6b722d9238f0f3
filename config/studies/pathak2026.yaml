description: >-
  Pathak (2026): Apptainer, Podman and Charliecloud on two nodes, with the OSU benchmarks, IOR and
  mdtest. See docs/papers.md.
runtimes: [apptainer, podman-crun, charliecloud]
skip_unavailable: true

cases:
  - benchmark: osu
    name: osu
    test: suite
    nodes: 2
    smoke: { blocks: 1, rounds: 1 }

  # The site supplies the programs `ior` and `mdtest`, and the storage `shared` (NFS in the paper).
  - benchmark: ior
    name: ior
    transfer_size: 1 MiB
    block_size: 16 MiB
    segments: 16
    nodes: 2
    ranks_per_node: 4
    storage: shared
    smoke: { blocks: 1, rounds: 1 }

  - benchmark: mdtest
    name: mdtest
    files: 1000
    iterations: 3
    folder_per_rank: true
    nodes: 2
    ranks_per_node: 4
    storage: shared
    smoke: { blocks: 1, rounds: 1 }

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
    cases: [mdtest]
    metrics: [file_creation, file_stat, file_read, file_removal, tree_creation, tree_removal]
  table10-fio: { kind: values, cases: [fio metadata] }
