include: "common.smk"
include: "inputs.smk"
include: "training.smk"
include: "arms.smk"
include: "scoring.smk"
include: "statistics.smk"


if not GROUPED:

    include: "location.smk"


if TRAINED and not GROUPED:

    include: "random_heads.smk"
    include: "contextualisation.smk"
    include: "neurons.smk"
    include: "tokenisation.smk"
    include: "robustness.smk"
    include: "cure.smk"


include: "figures.smk"
include: "report.smk"


DOWNLOADS = [as_input(path) for path in (ITEMS_SOURCE, NAMES_FILE)]
TARGETS = [
    f"{OUT}/report.html",
    *table_files(*TABLES),
    *figure_files(*FIGURES),
    *(path for analysis in CHOSEN for path in analysis_files(analysis)),
    f"{OUT}/provenance.json",
]


rule fine_tune:
    input:
        [weights(model, epoch) for model in TRAINED for epoch in CONFIG.epochs(model)],


for analysis in ANALYSES:

    rule:
        name:
            analysis
        input:
            analysis_files(analysis) if analysis in POSSIBLE else refuse_analysis,


if REFUSED := [p for a in ANALYSES if a not in POSSIBLE for p in analysis_files(a)]:

    # Snakemake would only say that no rule makes these.
    rule refused_tables:
        input:
            refuse_analysis,
        output:
            [path for path in REFUSED if path not in figure_files(*DRAWN_FROM)],
