# One audit of two small models, in minutes on 2 cores.
# docs/reference/several-models.md describes every key.
run: audit
study: audit

audit:
  models:  # the others are compared with the first
    - HuggingFaceTB/SmolLM2-135M-Instruct
    - HuggingFaceTB/SmolLM2-360M-Instruct
  shards: 2

  # Options of `namesake audit`. With a gate such as `min_ratio: 0.8`, a run fails unless all pass.
  suite: decisions
