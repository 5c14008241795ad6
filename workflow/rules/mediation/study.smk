include: "common.smk"


if not CASES:
    raise WorkflowError("mediation.datasets names no model; see config/mediation.yaml")

PRETRAINED = {model.snapshot: model for model in MEDIATION.models}
ON_DEMAND = set(PRETRAINED) - {MEDIATION.model(model).snapshot for _, model in CASES}
DOWNLOADS = sorted({file for dataset, _ in CASES for file in public_files(dataset)})
TOTALS = table_files("total_effects")
TARGETS = [f"{OUT}/report.html", *TOTALS]


include: "sweeps.smk"
include: "outputs.smk"
