# snakemake --profile workflow/profiles/slurm \
#     --default-resources slurm_account=ACCOUNT slurm_partition=PARTITION
executor: slurm
jobs: 50
local-cores: 2
latency-wait: 60
retries: 2
keep-going: true
slurm-requeue: true  # the plugin waits for ever on a pre-empted job that is not requeued

# The rules ask for their memory and GPUs: docs/reference/cluster.md lists them. These times, in
# minutes, are for paper.yaml on a GPU, and the other rules' own serve at any scale.
set-resources:
  train: &hour
    runtime: 60 * attempt
  train_last: *hour
  train_arm: *hour
  train_arm_last: *hour
  score: *hour
  score_matched: *hour
  score_draws: *hour
  score_cure: *hour

# Jobs of a few seconds share a submission.
groups:
  items: items
  tables: outputs
  plot_agreement: outputs
  plot_effects: outputs
  plot_spread: outputs
  plot_train_names: outputs
  provenance: outputs
  report: outputs
  audit_provenance: outputs
  audit_report: outputs
  # One submission for each analysis's tables and figures.
  tabulate_random_heads: analysis
  tabulate_contextualisation: analysis
  tabulate_neurons: analysis
  tabulate_tokenisation: analysis
  tabulate_location: analysis
  tabulate_robustness: analysis
  tabulate_cure: analysis
  plot_random_heads: analysis
  plot_cka: analysis
  plot_cosine: analysis
  plot_neurons: analysis
  plot_matched: analysis
  plot_name_distances: analysis
  plot_frequency_bins: analysis
  plot_location: analysis
  plot_robustness: analysis
  plot_cure: analysis
group-components:
  items: 3
