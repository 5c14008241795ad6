# Templates by the rules resolver, and counting names.
channels:
  - conda-forge
dependencies:
  - python=3.12.*
  - pydantic=2.14.1
  - charset-normalizer=3.5.2
  - click=8.5.0
  - numpy=2.4.6
  - pandas=3.0.6
  - pyarrow=25.0.0
  - python-calamine=0.6.1
  - pytorch-cpu=2.13.0
  - spacy=3.8.16
  - transformers=5.17.0
