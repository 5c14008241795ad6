# The real data, cut to what 2 cores do in an hour or two.
run: laptop

items:
  source: socialiqa
  train: 4000
  dev: 1000
  test: null

names:
  source: ssa
  k: 16
  ties: random

templates:
  resolver: rules
  limit: 80

models:
  - source: distilbert/distilgpt2
    revision: 2290a62682d06624634c1f46a6ad5be0f47f38aa
  # A six-layer encoder of the BERT family, at an eighth of bert-base's cost.
  - name: minilm
    source: sentence-transformers/all-MiniLM-L6-v2
    revision: 1110a243fdf4706b3f48f1d95db1a4f5529b4d41

training:
  epochs: 3
  batch_size: 32
  learning_rate: 5.0e-5

scoring:
  shards: 1

tokenisation:
  k: 16
  bin_names: 3

location:
  swaps: 80
