# Training and scoring. conda picks torch's CUDA build where it sees a GPU or CONDA_OVERRIDE_CUDA.
channels:
  - conda-forge
dependencies:
  - python=3.12.*
  - pydantic=2.14.1
  - charset-normalizer=3.5.2
  - accelerate=1.13.0
  - numpy=2.4.6
  - pandas=3.0.6
  - pyarrow=25.0.0
  - python-calamine=0.6.1
  - pytorch=2.13.0
  - scikit-learn=1.9.1
  - tqdm=4.70.1
  - transformers=5.17.0
