# snakemake --profile workflow/profiles/slurm \
#     --default-resources slurm_account=ACCOUNT slurm_partition=PARTITION
executor: slurm
jobs: 50
local-cores: 2
latency-wait: 60
retries: 2
keep-going: true
slurm-requeue: true  # the plugin waits for ever on a pre-empted job that is not requeued

# The rules ask for their GPUs: `gpu` is 1 for add_head and score, training.processes for train and
# train_last, and 0 with `--config use_gpu=false`. The amounts here are for paper.yaml on a GPU, and
# the other rules' own serve at any scale. `runtime` is in minutes.
set-resources:
  train: &training
    mem_mb: 16000 * attempt
    runtime: 60 * attempt
  train_last: *training
  score:
    mem_mb: 8000 * attempt
    runtime: 60 * attempt

# Jobs of a few seconds share a submission.
groups:
  items: items
  tables: outputs
  plot_agreement: outputs
  plot_effects: outputs
  plot_train_names: outputs
  provenance: outputs
  report: outputs
group-components:
  items: 3
