$schema: https://json-schema.org/draft/2020-12/schema
description: One entry of a study's `figures`. The loader adds the choices of `kind`.
type: object
shorthand: kind
required: [kind]
additionalProperties: false
properties:
  kind: { type: string }
  benchmarks: &patterns
    description: Names, or patterns with * and ?.
    type: array
    items: { type: string }
  cases: *patterns
  runtimes: *patterns
  metrics: *patterns
  points: *patterns
  sites:
    description: The site labels of a `sites` or `history` figure, or patterns of them.
    type: array
    items: { type: string }
  x:
    description: The parameter along a `scaling` or `grid` figure.
    type: string
  y:
    description: The parameter down a `grid` figure.
    type: string
  show:
    description: What the cells of a `grid` hold.
    enum: [overhead, value]
  scale:
    description: Of the axis that shows what was measured. Without this key, whichever fits.
    enum: [linear, log]
  limits:
    description: The two ends of that axis.
    type: array
    items: { type: number }
  title: { type: string, maxLength: 200 }
  xlabel: { type: string, maxLength: 100 }
  ylabel: { type: string, maxLength: 100 }
  caption: { type: string }
  labels:
    description: What to print for a case, runtime, metric, parameter or site.
    type: object
    additionalProperties: { type: string, maxLength: 100 }
  note:
    description: "`false` leaves the note on marks, n and intervals to the caption."
    type: boolean
  width:
    description: one-column, two-column, or a length in in, cm, mm or pt.
    type: string
  height: { type: string }
  columns:
    description: Panels side by side.
    type: integer
    minimum: 1
    maximum: 8
