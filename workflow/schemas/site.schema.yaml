$schema: https://json-schema.org/draft/2020-12/schema
description: One site's settings, from config/site.yaml.
type: object
additionalProperties: false
properties:
  account: { type: string, default: null }
  partition: { type: string, default: null }
  qos: { type: string, default: null }
  constraint: { type: string, default: null }
  reservation: { type: string, default: null }
  exclude:
    description: Nodes to avoid, in Slurm's notation.
    type: array
    items: { type: string }
    default: []
  smt:
    description: Whether threads share cores. Unset, they do only when the cores run out.
    type: boolean
    default: null
  modules:
    description: Environment modules that provide the runtimes.
    type: array
    items: { type: string }
    default: []
  walltime:
    description: The longest job that the site allows.
    format: duration
    default: null
  job_length:
    description: The longest time limit of a job that holds several blocks. Two hours, or `walltime` if shorter.
    format: duration
    default: null
  max_queued:
    description: The most jobs of a call that may be in the queue at once.
    type: integer
    minimum: 1
    default: null
  sbatch_flags:
    description: Further arguments for every `sbatch`.
    format: words
    default: []
  request_memory:
    description: "`false` leaves `--mem` out, for sites that refuse it."
    type: boolean
    default: true
  gres:
    description: "For `sbatch --gres`, in every job. A case's `gpus` sets the count of `gpu`."
    type: string
    default: null
  max_jobs:
    description: The most blocks that a study may have.
    type: integer
    minimum: 1
    default: 10000
  stage:
    description: A node-local folder for images, and for scratch files by default.
    format: folder
    default: /var/tmp
  anchor:
    description: A node-local folder for the links that payloads run from.
    format: folder
    default: /var/tmp
  image_store:
    description: A folder for staged images, in place of `stage`. Nodes may share it.
    format: folder
    default: null
  storages:
    description: Filesystems that a case can name as its `storage`.
    type: object
    propertyNames: { format: name }
    additionalProperties:
      type: object
      shorthand: path
      required: [path]
      additionalProperties: false
      properties:
        path: { format: folder }
        shared: { type: boolean, default: true }
        capacity: { format: size, default: null }
    default: {}
  runtime_flags:
    description: Extra flags for a runtime's run command. They are part of a record's id.
    type: object
    additionalProperties: { format: words }
    default: {}
  variants:
    description: Runtimes of your own, each an existing one with other flags or another program.
    type: object
    propertyNames: { format: name }
    additionalProperties:
      type: object
      required: [runtime]
      additionalProperties: false
      properties:
        runtime: { type: string }
        flags: { format: words, default: [] }
        binary: { type: string, default: "" }
    default: {}
  custom_runtimes:
    description: Runtimes that are a command prefix, or options of srun. See docs/runtimes.md.
    type: object
    propertyNames: { format: name }
    additionalProperties:
      type: object
      additionalProperties: false
      properties:
        command: { description: The words before the program., format: words, default: [] }
        srun: { description: Options of srun., format: words, default: [] }
        image: { enum: [folder, squashfs, payload, bundle], default: folder }
        mount: { description: "One of {mounts}.", format: words, default: [] }
        file: { description: "The text of {file}.", type: string, default: "" }
        load:
          description: Commands that put the image into the engine's own store.
          type: array
          items: { format: words }
          default: []
        unload: { description: The command that removes it there., format: words, default: [] }
        version: { description: A command that prints the version., format: words, default: [] }
    default: {}
  binds:
    description: Host paths that every container sees at the same path.
    type: array
    items: { format: folder }
    default: []
  devices:
    description: Devices, or folders of them, for the runtimes that hide the host's /dev.
    type: array
    items: { format: folder }
    default: []
  mpi:
    type: object
    additionalProperties: false
    properties:
      launcher:
        description: In place of srun, with {ranks}, {ranks_per_node} and {hosts}.
        format: words
        default: []
      pmi:
        description: For `srun --mpi`, in place of what the payload's MPI speaks.
        type: string
        default: ""
      variables:
        description: Set for every rank, on both sides.
        type: object
        propertyNames: { format: variable }
        additionalProperties: { type: string }
        default: {}
      keep:
        description: Prefixes of further variables that ranks inherit from the launcher.
        type: array
        items: { format: variable }
        default: []
      host_library:
        description: "The host's libmpi, for cases with `mpi: host`."
        format: folder
        default: null
    default: {}
  programs:
    description: Programs that the site or the user supplies. A study may list them too.
    type: object
    propertyNames: { format: name }
    additionalProperties:
      type: object
      additionalProperties: false
      properties:
        version: { type: string, default: "" }
        prefix: { type: string, default: "" }
        module: { type: array, items: { type: string }, default: [] }
        conda: { type: array, items: { type: string }, default: [] }
        image: { type: string, default: "" }
        as_is:
          description: Runs the image exactly as it is given, with its own environment.
          type: boolean
        entry_point:
          description: Whether an unchanged image's entry point runs before the command, or instead.
          enum: [auto, before, instead, none]
        executable: { type: string, default: "" }
        include: { type: array, items: { format: folder }, default: [] }
        pmi: { type: string, default: "" }
    default: {}
  inputs:
    description: Paths of the inputs that a study names by a label.
    type: object
    propertyNames: { format: name }
    additionalProperties: { type: string }
    default: {}
