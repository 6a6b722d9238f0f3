description: >-
  Basuony (2026): Podman and Apptainer on one core, with GROMACS, sequential writes and STREAM.
  See docs/claims.md.
runtimes: [podman-default, apptainer]
skip_unavailable: true

cases:
  # One thread, and four on the same core. This protein needs nothing from the site.
  - &gromacs
    benchmark: gromacs
    name: gromacs protein
    system: protein
    steps: 1000
    threads: [1, 4]
    cpus: 1
    domains: 0
    smoke: { blocks: 1, rounds: 1, steps: 20 }

  # The paper's eleven systems are inputs of the site. `atoms` only sizes the request to Slurm.
  - { <<: *gromacs, system: water, name: gromacs water-3072, input: water-3072, atoms: 3072000 }
  - { <<: *gromacs, system: water, name: gromacs water-1536, input: water-1536, atoms: 1536000 }
  - { <<: *gromacs, system: water, name: gromacs water-0768, input: water-0768, atoms: 768000 }
  - { <<: *gromacs, system: water, name: gromacs water-0003, input: water-0003, atoms: 3000 }
  - { <<: *gromacs, system: water, name: gromacs water-0001_5, input: water-0001_5, atoms: 1500 }
  - { <<: *gromacs, system: water, name: gromacs water-0000_96, input: water-0000_96, atoms: 1500 }
  - { <<: *gromacs, system: water, name: gromacs water-0000_65, input: water-0000_65, atoms: 1500 }
  - { <<: *gromacs, system: water, name: gromacs adh_dodec, input: adh_dodec, atoms: 96000 }
  - { <<: *gromacs, system: water, name: gromacs adh_cubic, input: adh_cubic, atoms: 134000 }
  - { <<: *gromacs, system: water, name: gromacs rnase_cubic, input: rnase_cubic, atoms: 24000 }
  - { <<: *gromacs, system: water, name: gromacs rnase_dodec, input: rnase_dodec, atoms: 17000 }

  # GROMACS reports a load imbalance only between domains.
  - benchmark: gromacs
    name: imbalance
    system: protein
    steps: 1000
    threads: 4
    domains: 4
    cpus: 1
    smoke: { blocks: 1, rounds: 1, system: water }

  # The paper's script binds a temporary folder. Its text speaks of NFS and of Podman's layer.
  - &fileio
    benchmark: sysbench
    name: fileio
    test: fileio
    mode: seqwr
    files: [1, 10, 100, 1000]
    size: [5G, 10G, 20G, 40G]
    memory: 4 GiB
    smoke: { blocks: 1, rounds: 1, size: [4M, 8M] }
  - { <<: *fileio, name: fileio-shared, storage: shared, smoke: &one { blocks: 1, rounds: 1, files: 10, size: 4M } }
  - { <<: *fileio, name: fileio-layer, storage: layer, runtimes: [podman-default], smoke: *one }
  - { <<: *fileio, name: layer-gain, storage: layer, runtimes: [podman-default], files: 100, size: 8G, explain: true, smoke: { <<: *one, size: 8M } }

  - benchmark: stream
    name: stream
    repetitions: 10
    runtimes: [podman-default, apptainer, control]
    smoke: { blocks: 1, rounds: 1 }

figures:
  fig1: { kind: values, cases: [gromacs *], metrics: [core_time] }
  fig2: { kind: values, cases: [gromacs *], metrics: [wall_time] }
  fig3: { kind: values, cases: [gromacs *], metrics: [performance] }
  fig4: { kind: values, cases: [gromacs *], metrics: [hours_per_ns] }
  fig5: &grid { kind: grid, cases: [fileio], x: size, y: files, show: value, metrics: [fileio_writes] }
  fig6: { <<: *grid, metrics: [fileio_fsyncs] }
  fig7: { <<: *grid, metrics: [fileio_write_throughput] }
  fig7-paths: { kind: heatmap, benchmarks: [sysbench] }
  fig8: { <<: *grid, metrics: [fileio_memory_used] }
  fig9a: { kind: values, cases: [stream], metrics: [copy, scale, add, triad] }
  fig9b: { kind: forest, cases: [stream], metrics: [copy, scale, add, triad] }
  fig10: { kind: summary, cases: [gromacs protein, fileio files=10 *, stream] }
  # load_imbalance, waiting_time and wall_time. A short run may report only the last.
  table2: { kind: values, cases: [imbalance], metrics: ["[lw]*"] }
  table4: { kind: heatmap, cases: [gromacs * threads=1] }
  sites: { kind: sites, cases: [gromacs protein, imbalance, fileio files=10 *, stream] }

# Thresholds are ours. `paper` is in our terms: a rate that falls by 20% is an overhead of 25%.
claims:
  B1:
    claim: On one thread, GROMACS under Podman is near native.
    source: section 5.2
    <<: &mean-time
      cases: &one-thread [gromacs water-* threads=1, gromacs adh_* threads=1, gromacs rnase_* threads=1]
      stand_in: &protein [gromacs protein threads=1]
      metrics: [wall_time]
      over_cases: mean
    form: bound
    runtimes: [podman-default]
    within: 4%
    paper: [-3.1%]
  B2:
    claim: On one thread, Apptainer costs GROMACS a little.
    source: section 5.2, on Emmy and on virtual machines
    <<: *mean-time
    form: bound
    runtimes: [apptainer]
    over: 2%
    under: 7%
    paper: [3.6%, 6.2%]
  B3:
    claim: Apptainer is slower than Podman on every system.
    source: Table 4
    form: order
    cases: *one-thread
    stand_in: *protein
    runtimes: [apptainer]
    against: [podman-default]
    paper: [6.3%, 12.9%]
  B4:
    claim: Podman's overhead grows when four threads share the core.
    source: sections 5.2 and 6.1
    <<: *mean-time
    form: trend
    runtimes: [podman-default]
    between: [threads=1, threads=4]
    direction: grows
    paper: [6.2%]
  B5:
    claim: Podman has the least load imbalance.
    source: Table 2
    form: order
    cases: [imbalance]
    metrics: [load_imbalance]
    against: [podman-default]
    margin: 0.5 points
    parts:
      - { runtimes: [native], paper: [1.38 points] }
      - { runtimes: [apptainer], paper: [0.79 points] }
  B6:
    claim: With one folder bound for all, Podman writes over twice as fast as native, and Apptainer about as fast.
    source: section 5.6 and Listing 2
    form: bound
    cases: [fileio]
    parts:
      - &podman-writes { runtimes: [podman-default], under: -50%, paper: [-66%] }
      - &apptainer-writes { runtimes: [apptainer], within: 10%, paper: [-5.6%] }
  B6-published:
    claim: The same with Podman in its own layer, and the others on the shared storage.
    source: sections 4.2 and 5.6
    form: bound
    parts:
      - { <<: *podman-writes, cases: [fileio-layer], baseline: fileio-shared }
      - { <<: *apptainer-writes, cases: [fileio-shared] }
  B7:
    claim: Podman's own layer makes its writes faster.
    source: sections 5.5 and 6.3
    form: cause
    cases: [layer-gain]
    factor: own layer
    explains: gain
    paper: [-66%]
  B8:
    claim: With one folder bound for all, the node uses more memory under Podman at 40 GB.
    source: section 5.6
    <<: &more-memory
      form: order
      metrics: [fileio_memory_used]
      runtimes: [podman-default]
      against: [native]
      margin: 1 point
      paper: [21 points]
    cases: [fileio files=* size=40G]
  B8-published:
    claim: The same with Podman in its own layer.
    source: section 5.6
    <<: *more-memory
    cases: [fileio-layer files=* size=40G *]
  B9:
    claim: Memory bandwidth changes by under 1%.
    source: section 5.7
    form: bound
    cases: [stream]
    metrics: [copy, scale, add, triad]
    within: 1%
    paper: [0%, 1%]
