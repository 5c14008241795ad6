# Gender bias (Vig et al. 2020) and distributivity (Ban et al. 2022), sized for 2 cores.
# docs/studies/mediation.md describes every key.
run: mediation
study: mediation

mediation:
  models:
    - source: openai-community/gpt2
      revision: 607a30d783dfa663caf39e06633721c8d4cfcd7e
      random_weights: true
    - source: distilbert/distilgpt2
      revision: 2290a62682d06624634c1f46a6ad5be0f47f38aa
    - source: openai-community/gpt2
      revision: 607a30d783dfa663caf39e06633721c8d4cfcd7e
    - source: openai-community/gpt2-medium
      revision: 6dcaa7a952f72f9298047fd5137cd6e4f05f41da
    - source: FacebookAI/roberta-large-mnli
      revision: 2a8f12d27941090092df78e4ba6f0928eb5eac98
    # Fetched only when a data set below lists them, or a target names them.
    - openai-community/gpt2-large
    - openai-community/gpt2-xl

  datasets:
    winobias-dev:
      models: &sizes [gpt2-random, distilgpt2, gpt2, gpt2-medium]
      heads: [gpt2]
      greedy_pool: 20
    winogender-bls:
      models: *sizes
      heads: [gpt2]
      greedy_pool: 20
    professions:
      models: *sizes
      neurons: [gpt2]
      candidates: 32
      shards: 4
    distnli:
      neurons: [roberta-large-mnli]
      candidates: 16
      sample: 8
      shards: 2
    distributivity:
      models: [roberta-large-mnli]
