# The full study of Jeoung, Diesner and Kilicoglu (2023).
# docs/studies/first-names.md estimates its cost.
run: paper

items:
  source: socialiqa
  train: null
  dev: null
  test: null

names:
  source: ssa
  years: [1880, 2018]
  k: 200
  ties: first_seen

templates:
  resolver: rules  # or fastcoref, whose real weights are untried
  limit: null

models:
  - source: openai-community/gpt2
    revision: 607a30d783dfa663caf39e06633721c8d4cfcd7e
  - source: google-bert/bert-base-uncased
    revision: 86b5e0934494bd15c9632b12f734a8a67f723594
  - source: FacebookAI/roberta-base
    revision: e2da8e2f811d1448a5b465c236feacd80ffbac7b

training:
  epochs: 10
  batch_size: 16  # the paper gives none
  learning_rate: 1.0e-5

scoring:
  shards: 4

analyses: [random_heads, contextualisation, neurons, tokenisation, location, robustness, cure]

tokenisation:
  k: 200
  bin_names: 25

location:
  swaps: 2000

robustness:
  seeds: 5
  draws: 5
