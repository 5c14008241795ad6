# A killed run goes on by the same command. Snakemake's own lock would outlive the run, so the
# Snakefile takes one that does not.
rerun-incomplete: true
nolock: true
