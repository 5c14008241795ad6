# The demo: minutes on 2 cores, and far too small for findings. A file given with --configfile is
# merged over this one. docs/reference/configuration.md describes every key.
run: demo
seed: 0
mirror: null
use_gpu: true
gres: null

items:
  source: demo
  train: null
  dev: null
  test: null

names:
  source: demo
  years: [1880, 2018]
  k: 5
  ties: random

templates:
  resolver: rules
  limit: 30
  role_model: distilbert/distilroberta-base
  coref_model: biu-nlp/f-coref

models:
  - distilbert/distilgpt2
  - source: distilbert/distilgpt2
    zero_shot: true

training:
  epochs: 2
  batch_size: 16
  learning_rate: 5.0e-5
  weight_decay: 0.01
  max_grad_norm: 1.0
  mixed_precision: auto
  processes: 1

scoring:
  shards: 1
  share: 1
  precision: float32
  token_budget: null

# The demo leaves out random_heads, robustness and cure, which cost more.
analyses: [contextualisation, neurons, tokenisation, location]

random_heads:
  count: 1000

contextualisation:
  names: null
  templates: null

neurons:
  template: null
  names: 2
  components: 10

tokenisation:
  k: 5
  bins: [10, 1000, 100000]
  bin_names: 2
  share: 1
  models: null

location:
  swaps: 20

robustness:
  seeds: 3
  draws: 3
  models: null

cure:
  models: null
