$schema: https://json-schema.org/draft/2020-12/schema
description: A study, from config/studies/NAME.yaml. `variants` and `programs` are as for a site.
type: object
required: [cases]
additionalProperties: false
properties:
  description: { type: string, default: "" }
  runtimes:
    description: Compared with native in every case that names none of its own.
    type: array
    items: { type: string }
    default: []
  blocks:
    description: 30 unless stated.
    type: integer
    minimum: 1
    or_word: auto
    default: null
  budget:
    description: The node time that the study's blocks may take on one site, over all calls.
    format: duration
    default: null
  margin:
    description: An overhead inside this margin is of no consequence.
    format: percent
    default: 2.0
  pairing:
    description: How the sides share a round, in every case that does not say.
    enum: [auto, turns, whole]
    default: auto
  launch:
    description: How both sides are started, in every case that does not say.
    enum: [sealed, site]
    default: sealed
  skip_unavailable:
    description: Whether runtimes, programs and inputs that the site lacks are left out.
    type: boolean
    default: false
  labels: { type: object, default: {} }
  tables: { type: object, default: {} }
  figures: { type: object, default: {} }
  figure_sets: { type: object, default: {} }
  claims: { type: object, default: {} }
  cases:
    description: Each is checked against case.schema.yaml and its benchmark's parameters.
    type: array
    minItems: 1
    items: { type: object }
