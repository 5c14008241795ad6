# Other training seeds, other draws of the rare names, and training on diverse names (the cure).
# These train a model four times, so it is a small one. Templates and names are paper-cpu.yaml's.
run: robustness-cpu

items:
  source: socialiqa
  train: 4000
  dev: 1000
  test: null

names:
  source: ssa
  years: [1880, 2018]
  k: 200
  ties: first_seen

templates:
  resolver: rules
  limit: null

models:
  - name: minilm
    source: sentence-transformers/all-MiniLM-L6-v2
    revision: 1110a243fdf4706b3f48f1d95db1a4f5529b4d41

training:
  epochs: 2
  batch_size: 32
  learning_rate: 5.0e-5

scoring:
  shards: 2
  share: 0.02

analyses: [robustness, cure]
