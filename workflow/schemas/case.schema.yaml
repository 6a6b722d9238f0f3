$schema: https://json-schema.org/draft/2020-12/schema
description: One entry of a study's `cases`. The loader adds the benchmark's own parameters.
type: object
required: [benchmark]
additionalProperties: false
properties:
  benchmark: { type: string }
  name: { type: string, default: "" }
  runtimes: { type: array, items: { type: string }, default: null }
  blocks: { type: integer, minimum: 1, or_word: auto, default: null }
  margin: { format: percent, default: null }
  weight:
    description: How much a decided comparison of this case is worth under a budget.
    type: number
    minimum: 0
    default: 1.0
  explain:
    description: Adds arms that change one thing at a time.
    type: boolean
    default: false
  absolute_margin:
    description: For metrics that are compared by their difference, in the metric's unit.
    type: number
    exclusiveMinimum: 0
    default: null
  threads:
    description: A number, or `all`.
    format: threads
    sweep: true
    default: 1
  cpus:
    description: The most CPUs that a rank gets. More threads than this oversubscribe them.
    type: integer
    minimum: 1
    sweep: true
    default: null
  nodes: { type: integer, minimum: 1, sweep: true, default: 1 }
  ranks_per_node: { type: integer, minimum: 1, sweep: true, default: 1 }
  gpus:
    description: The GPUs to request on each node, and to pass to the runtime.
    type: integer
    minimum: 0
    sweep: true
    default: 0
  mpi:
    description: The image's own MPI, or the host's bound in.
    enum: [hybrid, host]
    sweep: true
    default: hybrid
  program:
    description: An entry of `programs`. By default the one with the benchmark's name, if any.
    type: string
    sweep: true
    default: null
  input:
    description: A file, a folder, or a label of the site's `inputs`. A list is a sweep.
    type: string
    sweep: true
    default: null
  inputs:
    description: Several of those, all in every run.
    type: array
    items: { type: string }
    default: []
  folders:
    description: Folders that every run has under their own names, where `inputs` gives the content.
    type: array
    items: { type: string }
    default: []
  counters:
    description: Adds hardware counters, where the machine has them.
    type: boolean
    default: false
  profile:
    description: Adds an untimed run of each side that splits its time into compute and MPI.
    type: boolean
    default: false
  storage:
    description: "`local`, `layer` (the container's own), or a storage of the site file."
    type: string
    sweep: true
    default: local
  image_on:
    description: "`local`, or the storage of the site file that holds the image and the native files."
    type: string
    sweep: true
    default: local
  cache:
    description: With `cold`, each side's files are dropped from the page cache before each run.
    enum: [warm, cold]
    sweep: true
    default: warm
  rounds:
    description: Pairs of runs in a block. With `auto`, 6 to 40 for short runs.
    type: integer
    minimum: 1
    maximum: 1000
    or_word: auto
    default: null
  pairing:
    description: Whether the sides run whole or take turns. By default as the study says.
    enum: [auto, turns, whole]
    sweep: true
    default: null
  launch:
    description: With a clean environment, or as the site's users do. By default as the study says.
    enum: [sealed, site]
    sweep: true
    default: null
  run_time:
    description: How long one run takes, in place of our estimate.
    format: duration
    default: null
  timeout:
    description: After this long a run counts as hung.
    format: duration
    default: null
  memory:
    description: The memory to request on each node, in place of our estimate.
    format: size
    default: null
  smoke:
    description: Keys that replace the case's own under `scale=smoke`.
    type: object
    default: {}
