# ConjNLI's four models, cut to what 2 cores do in under an hour.
run: conjnli-cpu
study: conjnli

conjnli:
  evaluate: []
  # A six-layer encoder of the BERT family, at an eighth of roberta-base's cost.
  encoder: &minilm
    source: sentence-transformers/all-MiniLM-L6-v2
    revision: 1110a243fdf4706b3f48f1d95db1a4f5529b4d41
  other_baselines: []

  data:
    test: null
    mnli_train: {limit: 10000}
    mnli_matched: {limit: 2000}
    mnli_mismatched: null
    adversarial: {limit: 2000}
    roles_train: {limit: 2000}
    roles_test: {limit: 500}

  training:
    epochs: 1
    learning_rate: 1.0e-4
    warmup: 0.1

  adversarial:
    epochs: 2
    learning_rate: 1.0e-4
    warmup: 0.1
    curve: [250, 500, 1000]

  tagger:
    encoder: *minilm
    epochs: 4
    batch_size: 8  # 32 would give the tagger too few steps to learn
    learning_rate: 3.0e-4
    warmup: 0.1
