$schema: https://json-schema.org/draft/2020-12/schema
description: >-
  One part of a claim. A claim has these keys too, which all its `parts` inherit, and also `claim`
  and `source`. An amount is a number with `%`, `points` or the metric's unit.
type: object
additionalProperties: false
properties:
  form: { enum: [bound, order, trend, cause] }
  cases: &patterns { type: array, minItems: 1, items: { type: string } }
  stand_in:
    <<: *patterns
    description: The cases to use where the site cannot run all of `cases`.
  logs:
    <<: *patterns
    description: The cases to use in imported logs.
  runtimes: *patterns
  metrics: *patterns
  points: *patterns
  over_cases:
    description: Test each case, their mean, whether any one bears it out, or the one in which native does best.
    enum: [each, mean, any, native-best]
  against:
    <<: *patterns
    description: The runtimes whose overhead is subtracted. `native` has none.
  baseline:
    description: The case whose native runs replace those of `cases`.
    type: string
  between:
    <<: *patterns
    description: Two values of a swept key, such as [threads=1, threads=4].
  between_points:
    <<: *patterns
    description: Two points of one run, such as [size=64, size=65536].
  under: &amount { type: string }
  over: *amount
  within: *amount
  direction: { enum: [grows, shrinks] }
  factor:
    description: A factor of `explain`, such as seccomp.
    type: string
  without:
    description: A variant that lacks the cause.
    type: string
  explains: { enum: [cost, gain] }
  margin:
    <<: *amount
    description: A difference of no consequence, in place of the case's margin.
  paper:
    description: The published figure, or the two ends of a range. Positive is worse.
    type: array
    minItems: 1
    items: *amount
