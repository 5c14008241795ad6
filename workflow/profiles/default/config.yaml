# A killed run goes on by the same command. Snakemake's own lock would outlive the run, so the
# Snakefile takes one that does not.
rerun-incomplete: true
nolock: true
# All but software-env: new package versions are no reason to train and score again.
rerun-triggers: [code, input, mtime, params]
