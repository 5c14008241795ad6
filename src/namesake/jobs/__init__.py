"""What stands between Snakemake and a step: config, rerun digests, locks and launching."""
