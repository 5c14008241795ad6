include: "../rules/names_common.smk"
include: "../rules/inputs.smk"
include: "../rules/training.smk"
include: "../rules/scoring.smk"
include: "../rules/statistics.smk"
include: "../rules/figures.smk"
include: "../rules/report.smk"


DOWNLOADS = [str(path) for path in (ITEMS_SOURCE, NAMES_SOURCE)]
TARGETS = [
    f"{OUT}/report.html",
    *expand(f"{OUT}/tables/{{table}}.{{form}}", table=TABLES, form=["tsv", "md", "tex"]),
    *expand(f"{OUT}/figures/{{figure}}.{{form}}", figure=FIGURES, form=["pdf", "png"]),
    f"{OUT}/provenance.json",
]


rule fine_tune:
    input:
        [weights(model, epoch) for model in TRAINED for epoch in CONFIG.epochs(model)],
