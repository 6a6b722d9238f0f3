description: >-
  Basuony (2026): Podman and Apptainer on one core, with GROMACS, sequential writes and STREAM.
  See docs/papers.md.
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
    smoke: { blocks: 1, rounds: 1, steps: 20, runtimes: [apptainer] }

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
    smoke: { blocks: 1, rounds: 1, system: water, runtimes: [podman-default] }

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

  - benchmark: stream
    name: stream
    repetitions: 10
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
  sites: { kind: sites, cases: [gromacs protein, stream] }
