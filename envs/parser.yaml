# Making NLI pairs from text.
channels:
  - conda-forge
dependencies:
  - python=3.12.*
  - pydantic=2.14.1
  - charset-normalizer=3.5.2
  - click=8.5.0
  - numpy=2.4.6
  - pandas=3.0.6
  - scipy=1.17.1
  - spacy=3.8.16
  - spacy-model-en_core_web_sm=3.8.0
  - statsmodels=0.15.0
