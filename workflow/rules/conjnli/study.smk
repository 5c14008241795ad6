include: "common.smk"


PRETRAINED = {model.snapshot: model for model in NLI.pretrained()}
DOWNLOADS = sorted({download_of(name) for name, data in DATA.items() if data.origin == "published"})


include: "data.smk"
include: "roles.smk"
include: "models.smk"
include: "outputs.smk"


TARGETS = [
    f"{OUT}/report.html",
    *expand(f"{OUT}/{{model}}/summary.json", model=SHOWN),
    *expand(f"{OUT}/{{model}}/test_predictions.txt", model=SHOWN if NLI.data.test else []),
    *table_files(*TABLES),
    *(figure_files("curve") if CURVE else []),
    *([f"{OUT}/pairs/generated.tsv"] if NLI.pairs.text else []),
    f"{OUT}/provenance.json",
]
