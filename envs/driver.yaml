# The environment that runs Snakemake itself; each rule gets its own with `--sdm conda`.
name: namesake
channels:
  - conda-forge
dependencies:
  - python=3.12.*
  - conda=26.1.1
  - jmespath=1.1.0
  - pip=26.2.1
  - pydantic=2.14.1
  - pip:  # Snakemake is not on conda-forge
      - snakemake[reports]==9.27.2
      - snakemake-executor-plugin-slurm==2.8.0
