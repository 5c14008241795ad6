"""The columns of the tidy table of estimates; docs/outputs.md says what each holds."""

TEXT_COLUMNS = ["model", "stage", "kind", "measure", "subject"]
COLUMNS = [
    *("model", "epoch", "stage", "kind", "measure", "subject", "estimate", "low", "high"),
    *("p", "p_paired_t", "first", "second", "templates", "names", "chance"),
]
