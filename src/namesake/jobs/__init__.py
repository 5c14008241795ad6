"""The code between Snakemake and a step: the config, reruns, locks and the launch of a job."""
