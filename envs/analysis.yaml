# Statistics, tables, figures and the report.
channels:
  - conda-forge
dependencies:
  - python=3.12.*
  - pydantic=2.14.1
  - charset-normalizer=3.5.2
  - jinja2=3.1.6
  - matplotlib-base=3.11.2
  - numpy=2.4.6
  - pandas=3.0.6
  - pyarrow=25.0.0
  - scikit-learn=1.9.1
  - scipy=1.17.1
  - statsmodels=0.15.0
