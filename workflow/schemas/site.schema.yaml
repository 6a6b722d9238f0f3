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
