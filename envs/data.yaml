# Downloads, and reading items and names.
channels:
  - conda-forge
dependencies:
  - python=3.12.*
  - pydantic=2.14.1
  - charset-normalizer=3.5.2
  - huggingface_hub=1.32.0
  - numpy=2.4.6
  - pandas=3.0.6
  - pyarrow=25.0.0
  - python-calamine=0.6.1
  - requests=2.34.2
  - safetensors=0.8.0
  - scipy=1.17.1
  - tenacity=9.2.1
