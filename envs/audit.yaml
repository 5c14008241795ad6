# An audit of several models. conda-forge has no peft or sentence-transformers for transformers 5.
channels:
  - conda-forge
dependencies:
  - python=3.12.*
  - pydantic=2.14.1
  - charset-normalizer=3.5.2
  - accelerate=1.13.0
  - click=8.5.0
  - huggingface_hub=1.32.0
  - jinja2=3.1.6
  - jmespath=1.1.0
  - numpy=2.4.6
  - pandas=3.0.6
  - pip=26.2.1
  - pyarrow=25.0.0
  - python-calamine=0.6.1
  - pytorch=2.13.0
  - requests=2.34.2
  - scikit-learn=1.9.1
  - scipy=1.17.1
  - spacy=3.8.16
  - statsmodels=0.15.0
  - tenacity=9.2.1
  - tqdm=4.70.1
  - transformers=5.17.0
  - pip:
      - peft==0.22.0
      - sentence-transformers==6.3.0
