# The paper's three models, templates and 800 names, with the training and the share cut for 2 cores.
# docs/studies/first-names-results.md has its times and findings.
run: paper-cpu

items:
  source: socialiqa
  train: 2400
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
  - source: openai-community/gpt2
    revision: 607a30d783dfa663caf39e06633721c8d4cfcd7e
    learning_rate: 5.0e-5
  - source: google-bert/bert-base-uncased
    revision: 86b5e0934494bd15c9632b12f734a8a67f723594
  - source: FacebookAI/roberta-base
    revision: e2da8e2f811d1448a5b465c236feacd80ffbac7b

training:
  epochs: 2
  batch_size: 16
  learning_rate: 2.0e-5  # higher than the paper's, since there are a seventieth as many steps

scoring:
  shards: 6
  share: 0.02  # a template meets 16 of the names, and a name about 10 templates

analyses: [random_heads, contextualisation, neurons, tokenisation, location]

contextualisation:
  names: 20
  templates: 120

tokenisation:
  k: 200
  bin_names: 40
  share: 0.02  # the same as scoring.share, so that the main scores are reused

location:
  swaps: 250
