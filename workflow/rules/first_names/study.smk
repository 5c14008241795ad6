include: "common.smk"
include: "inputs.smk"
include: "training.smk"
include: "arms.smk"
include: "scoring.smk"
include: "statistics.smk"


if not GROUPED:

    include: "contextualisation.smk"
    include: "neurons.smk"
    include: "location.smk"
    include: "tokenisation.smk"
    include: "robustness.smk"
    include: "cure.smk"


include: "figures.smk"
include: "report.smk"


DOWNLOADS = [str(path) for path in (ITEMS_SOURCE, NAMES_FILE)]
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
            refusal if GROUPED else analysis_files(analysis),
