description: >-
  Kuity and Peddoju (2023): a container of bare namespaces and a virtual machine, with HPC
  Challenge and IOzone. See docs/papers.md.
runtimes: [namespaces, vm]
skip_unavailable: true

cases:
  # 4 to 64 ranks in one row. Charliecloud is namespaces too, and lets ranks share a node's memory.
  - benchmark: hpcc
    name: hpcc
    runtimes: [charliecloud]
    order: 100000
    block: 100
    grid_rows: 1
    nodes: 2
    ranks_per_node: [2, 4, 8, 12, 16, 24, 28, 32]
    blocks: 20
    smoke: { blocks: 1, rounds: 1, nodes: 1, ranks_per_node: [1, 2] }

  # The virtual machine runs no MPI, so its memory bandwidth comes from threads on one node.
  - benchmark: stream
    name: stream
    threads: [4, 8, 16, 32]
    smoke: { blocks: 1, rounds: 1, runtimes: [namespaces], threads: [1, 2] }

  - benchmark: stream
    name: counters
    runtimes: [namespaces]
    threads: 16
    counters: true
    smoke: { blocks: 1, rounds: 1 }

  - benchmark: startup
    name: startup
    blocks: 20
    smoke: { blocks: 1, rounds: 1 }

  - benchmark: lifecycle
    name: memory
    runtimes: [namespaces]
    alive: 1
    smoke: { blocks: 1, rounds: 1 }

  # Files double from 30 MiB to 15 GiB, and records from 64 KiB to 16 MiB.
  - benchmark: iozone
    name: iozone
    operation: [random_write, stride_read]
    min_size: 30M
    size: 15G
    min_record_size: 64k
    record_size: 16M
    blocks: 5
    smoke: { blocks: 1, rounds: 1, runtimes: [namespaces] }

  - benchmark: iozone
    name: iozone-all
    access: [buffered, mmap, aio]
    size: 15G
    record_size: 16M
    blocks: 5
    smoke: { blocks: 1, rounds: 1, runtimes: [namespaces] }

figures:
  fig2: &ranks { kind: scaling, cases: [hpcc], x: ranks, metrics: [HPL_Tflops] }
  fig4: { <<: *ranks, metrics: [SingleDGEMM_Gflops] }
  fig5: { <<: *ranks, metrics: [StarDGEMM_Gflops] }
  fig6: { <<: *ranks, metrics: [StarFFT_Gflops] }
  fig7: { <<: *ranks, metrics: [MPIFFT_Gflops] }
  fig8: { <<: *ranks, metrics: [SingleSTREAM_Triad] }
  fig9: { <<: *ranks, metrics: [StarSTREAM_Triad] }
  fig9-threads: { kind: scaling, cases: [stream], x: threads }
  # Which counters there are depends on the machine.
  fig10: { kind: values, cases: [counters], metrics: ["*"] }
  fig11: { <<: *ranks, metrics: [StarRandomAccess_GUPs] }
  fig12: { <<: *ranks, metrics: [MPIRandomAccess_GUPs] }
  fig13: { <<: *ranks, metrics: [PTRANS_GBs] }
  fig14: { <<: *ranks, metrics: [AvgPingPongLatency_usec] }
  fig15: { <<: *ranks, metrics: [RandomlyOrderedRingLatency_usec] }
  fig16: { <<: *ranks, metrics: [AvgPingPongBandwidth_GBytes] }
  fig17: { <<: *ranks, metrics: [RandomlyOrderedRingBandwidth_GBytes] }
  fig18: { kind: grid, cases: [iozone operation=random_write], x: reclen, y: kB }
  fig19: { kind: grid, cases: [iozone operation=stride_read], x: reclen, y: kB }
  table4: { kind: values, cases: [startup, memory], metrics: [total, memory_per_container] }
  table13: heatmap
  sites: { kind: sites, cases: [hpcc] }
