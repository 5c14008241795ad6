include: "common.smk"


PRETRAINED = {model.snapshot: model for model in NLI.pretrained()}
DOWNLOADS = sorted({published(name) for name, data in DATA.items() if data.origin == "published"})


include: "data.smk"
include: "roles.smk"
include: "models.smk"
include: "outputs.smk"


TARGETS = [
    f"{OUT}/report.html",
    *expand(f"{OUT}/{{model}}/summary.json", model=SHOWN),
    *expand(f"{OUT}/{{model}}/test_predictions.txt", model=SHOWN if NLI.data.test else []),
    *(path for table in TABLES for path in table_files(table)),
    *expand(f"{OUT}/figures/curve.{{form}}", form=["pdf", "png"] if CURVE else []),
    *([f"{OUT}/pairs/generated.tsv"] if NLI.pairs.text else []),
    f"{OUT}/provenance.json",
]
