$schema: https://json-schema.org/draft/2020-12/schema
description: What to run, from config/config.yaml and `--config`.
type: object
additionalProperties: false
properties:
  study:
    description: Picks config/studies/NAME.yaml.
    format: name
    default: demo
  site:
    description: The label of one machine in one state. `cluster` under Slurm, else `local`.
    format: name
    default: null
  scale:
    description: "`smoke` shrinks any study to minutes on two cores."
    enum: [full, smoke]
    default: full
  blocks:
    description: Blocks for every case and runtime, in place of the study's.
    type: integer
    minimum: 1
    or_word: auto
    default: null
  budget:
    description: Node time, in place of the study's `budget`.
    format: duration
    default: null
  claims:
    description: With `study=imported`, the study whose claims to test on the imported logs.
    format: name
    default: null
  measure:
    description: "`false` draws from the records that exist and launches nothing."
    type: boolean
    default: true
  recheck:
    description: >-
      Tries again the runtimes that a preflight found broken, and takes up `blocks: auto` where an
      earlier release stopped.
    type: boolean
    default: false
  accept_drift:
    description: Measures although the site has changed, and flags the mix.
    type: boolean
    default: false
  anonymous:
    description: Packs the archive without the site's host names, users, accounts and paths.
    type: boolean
    default: false
  site_file:
    description: The site's settings. Without this key, config/site.yaml if it exists.
    type: string
    default: null
  scheduler:
    description: Set by the Slurm profile.
    enum: [local, slurm]
    default: local
