# ConjNLI at the paper's scale, for a GPU. docs/studies/conjnli.md describes every key.
run: conjnli
study: conjnli

conjnli:
  evaluate:
    - source: FacebookAI/roberta-large-mnli
      revision: 2a8f12d27941090092df78e4ba6f0928eb5eac98
    - source: cross-encoder/nli-MiniLM2-L6-H768
      revision: b95119ce93d3e065de6214e38cd4a97b0f2f2c6d

  train: [baseline, adversarial, predicate-aware, combined]
  encoder: FacebookAI/roberta-base
  other_baselines: [google-bert/bert-base-uncased]

  training: &training
    epochs: 3
    batch_size: 32
    learning_rate: 2.0e-5
    max_grad_norm: 1.0
    max_length: 128

  adversarial:
    <<: *training
    mnli_sample: random
    curve: [3000, 6000, 9000, 12000]

  tagger:
    <<: *training
    encoder: google-bert/bert-base-uncased
    epochs: 5
    learning_rate: 5.0e-5
