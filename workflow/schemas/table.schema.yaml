$schema: https://json-schema.org/draft/2020-12/schema
description: >-
  One entry of a study's `tables`. The loader adds a figure's keys for choosing rows, and its
  `labels`, `caption`, `note` and `width`.
type: object
shorthand: kind
additionalProperties: false
properties:
  kind: { enum: [overhead, contrasts, summary] }
  columns:
    description: What stands beside each row's name, in this order.
    type: array
    minItems: 1
    items: { enum: [native, value, overhead, interval, n, verdict] }
