include: "../rules/names_common.smk"
include: "../rules/inputs.smk"
include: "../rules/training.smk"
include: "../rules/arms.smk"
include: "../rules/scoring.smk"
include: "../rules/statistics.smk"
include: "../rules/probing.smk"
include: "../rules/tokenisation.smk"
include: "../rules/robustness.smk"
include: "../rules/cure.smk"
include: "../rules/figures.smk"
include: "../rules/report.smk"


DOWNLOADS = [str(path) for path in (ITEMS_SOURCE, NAMES_SOURCE)]
TARGETS = [
    f"{OUT}/report.html",
    *expand(f"{OUT}/tables/{{table}}.{{form}}", table=TABLES, form=["tsv", "md", "tex"]),
    *figure_files(*FIGURES),
    *(path for analysis in CHOSEN for path in analysis_files(analysis)),
    f"{OUT}/provenance.json",
]


rule fine_tune:
    input:
        [weights(model, epoch) for model in TRAINED for epoch in CONFIG.epochs(model)],


for analysis in ANALYSES if TRAINED else ():

    rule:
        name:
            analysis
        input:
            analysis_files(analysis),
