"""What stands between Snakemake and a step: config, reruns, locks and launching."""
