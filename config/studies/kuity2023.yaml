description: >-
  Kuity and Peddoju (2023): a container of bare namespaces and a virtual machine, with HPC
  Challenge and IOzone. See docs/claims.md.
runtimes: [namespaces, vm]
skip_unavailable: true

cases:
  # 4 to 64 ranks in one row. Charliecloud is namespaces too, and lets ranks share a node's memory.
  - &hpcc
    benchmark: hpcc
    name: hpcc
    runtimes: [charliecloud]
    order: 100000
    block: 100
    grid_rows: 1
    nodes: 2
    ranks_per_node: [2, 4, 8, 12, 16, 24, 28, 32]
    smoke: { blocks: 1, rounds: 1, nodes: 1, ranks_per_node: [1, 2] }

  # In place of the paper's TAU profiles.
  - { <<: *hpcc, name: profile, order: 40000, ranks_per_node: 8, blocks: 5, profile: true, smoke: { blocks: 1, rounds: 1, nodes: 1 } }

  # All ranks in one container or virtual machine. `threads` counts them. The paper binds none.
  - benchmark: hpcc_node
    name: hpcc-node
    order: 40000
    block: 100
    grid_rows: 1
    threads: [4, 8, 16, 32]
    bind: [false, true]
    smoke: { blocks: 1, rounds: 1, runtimes: [namespaces], threads: 2 }

  - benchmark: dgemm
    name: dgemm
    order: [4000, 8000]
    max_block: 1024
    threads: 16
    smoke: { blocks: 1, rounds: 1, runtimes: [namespaces], order: 4000 }

  - benchmark: stream
    name: stream
    threads: [4, 8, 16, 32]
    smoke: { blocks: 1, rounds: 1, runtimes: [namespaces], threads: [1, 2] }
  - { benchmark: stream, name: stream-single, threads: 1, smoke: { blocks: 1, rounds: 1, runtimes: [namespaces], repetitions: 2 } }
  - { benchmark: stream, name: stream-unbound, threads: 16, bind: false, smoke: { blocks: 1, rounds: 1, runtimes: [namespaces] } }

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
    alive: 1
    primary: total
    smoke: { blocks: 1, rounds: 1 }

  # Files double from 30 MiB to 15 GiB, and records from 64 KiB to 16 MiB.
  - benchmark: iozone
    name: iozone
    operation: [random_write, stride_read]
    min_size: 30M
    size: 15G
    min_record_size: 64k
    record_size: 16M
    smoke: { blocks: 1, rounds: 1, runtimes: [namespaces] }

  - benchmark: iozone
    name: iozone-all
    access: [buffered, mmap, aio]
    size: 15G
    record_size: 16M
    smoke: { blocks: 1, rounds: 1, runtimes: [namespaces] }

figures:
  fig2: &ranks { kind: scaling, cases: [hpcc], x: ranks, metrics: [HPL_Tflops] }
  fig2-vm: { kind: scaling, cases: [hpcc-node], x: threads, metrics: [HPL_Tflops, StarRandomAccess_GUPs, PTRANS_GBs] }
  fig3: { kind: values, cases: [profile], metrics: [profile_compute, profile_mpi, profile_mpi_share] }
  fig4: { <<: *ranks, metrics: [SingleDGEMM_Gflops] }
  fig5: { <<: *ranks, metrics: [StarDGEMM_Gflops] }
  fig6: { <<: *ranks, metrics: [StarFFT_Gflops] }
  fig7: { <<: *ranks, metrics: [MPIFFT_Gflops] }
  fig8: { <<: *ranks, metrics: [SingleSTREAM_Triad] }
  fig9: { <<: *ranks, metrics: [StarSTREAM_Triad] }
  fig9-threads: { kind: scaling, cases: [stream], x: threads }
  fig9-binding: { kind: values, cases: [stream, stream-unbound], metrics: [triad] }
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
  block-sizes: { kind: values, cases: [dgemm], metrics: [dgemm] }
  table13: heatmap
  sites: { kind: sites, cases: [hpcc] }

# Thresholds are ours. `paper` is in our terms: a rate that falls by 20% is an overhead of 25%.
claims:
  K1:
    claim: The container's peak HPL rate is native's.
    source: abstract and Figure 2
    <<: &peak
      form: bound
      metrics: [HPL_Tflops]
      over_cases: native-best
      within: 1%
      paper: [0.13%]
    cases: [hpcc]
  K1-published:
    claim: The same with unbound ranks in one container.
    source: abstract and Figure 2
    <<: *peak
    cases: &unbound [hpcc-node *bind=false]
    runtimes: [namespaces]
  K2:
    claim: The container's Triad equals native's.
    source: Memory performance
    <<: &triad
      form: bound
      metrics: [SingleSTREAM_Triad]
      within: 2%
      paper: [-0.06%]
    cases: [hpcc]
  K2-published:
    claim: The same with unbound ranks in one container.
    source: Memory performance
    <<: *triad
    cases: *unbound
    runtimes: [namespaces]
  K3:
    claim: The container costs under 3% in latency and under 2% in bandwidth.
    source: abstract and Figures 14 to 17
    form: bound
    cases: [hpcc]
    parts:
      - { metrics: [AvgPingPongLatency_usec, RandomlyOrderedRingLatency_usec], under: 3%, paper: [3%] }
      - { metrics: [AvgPingPongBandwidth_GBytes, RandomlyOrderedRingBandwidth_GBytes], under: 2%, paper: [2%] }
  K4:
    claim: At its worst number of ranks, a virtual machine costs much in HPL, StarRandomAccess and PTRANS.
    source: the largest overheads of Figures 2, 11 and 13, as the text gives them
    <<: &at-worst
      form: bound
      runtimes: [vm]
      over_cases: any
      parts:
        - { metrics: [HPL_Tflops], over: 10%, paper: [21%] }
        - { metrics: [StarRandomAccess_GUPs], over: 30%, paper: [61.5%] }
        - { metrics: [PTRANS_GBs], over: 40%, paper: [81.3%] }
    cases: *unbound
  K4-controlled:
    claim: The same with each rank bound to a CPU.
    source: the largest overheads of Figures 2, 11 and 13, as the text gives them
    <<: *at-worst
    cases: [hpcc-node *bind=true]
  K5:
    claim: A virtual machine lowers one process's Triad.
    source: Memory performance
    form: bound
    cases: [stream-single]
    runtimes: [vm]
    over: 5%
    paper: [12.7%]
  K6:
    claim: File I/O costs more in a virtual machine than in the container.
    source: Disk performance
    <<: &vm-costs-more
      form: order
      runtimes: [vm]
      against: [namespaces]
    cases: [iozone]
  K7:
    claim: A virtual machine takes more memory than the container.
    source: Time and space analysis
    <<: *vm-costs-more
    cases: [memory]
    metrics: [memory_per_container]
    paper: [206 MiB]
