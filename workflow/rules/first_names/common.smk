from namesake.jobs.reruns import track_by_content
from namesake.names.built_in import find_built_in
from namesake.studies.first_names.source import NEEDS_COUNTS, has_groups

with plain_errors():
    GROUPED = has_groups(CONFIG.names)  # a table's groups take the place of the four lists
BUILT_IN = find_built_in(Path(CONFIG.names.source))
COUNTS = CONFIG.names.reading("years")
MODELS = [model.label for model in CONFIG.models]
TRAINED = CONFIG.trained()
LAST = CONFIG.training.epochs
TEMPLATE_MODELS = {"role_model": CONFIG.templates.role_model}
if CONFIG.templates.resolver == "fastcoref":
    TEMPLATE_MODELS["coref_model"] = CONFIG.templates.coref_model
PRETRAINED = {model.snapshot: model for model in [*CONFIG.models, *TEMPLATE_MODELS.values()]}
MATCHED = CONFIG.trained("tokenisation")
CURED = CONFIG.trained("cure")
RESEEDED = CONFIG.trained("robustness")
SEEDS = list(range(CONFIG.seed, CONFIG.seed + CONFIG.robustness.seeds))
TABLES = ["direct_accuracy", "direct_agreement", "indirect", "log_odds", "correlation"]
TABLES += ["direct_spread", "spread_change"]
PRINTED = ("md", "tex")  # the forms of a table that are for people to read
FIGURES = ["agreement", "effects", *([] if GROUPED else ["spread", "train_names"])]
# Each analysis's figures, with the table that each is drawn from.
ANALYSES = {
    "random_heads": {"random_heads": "random_heads"},
    "contextualisation": {"cka": "contextualisation", "cosine": "contextualisation"},
    "neurons": {"neurons": "neurons"},
    "tokenisation": {name: name for name in ("matched", "name_distances", "frequency_bins")},
    "location": {"location": "location"},
    "robustness": {"robustness": "robustness"},
    "cure": {"cure": "cure"},
}
DRAWN_FROM = dict.fromkeys(["agreement", "effects", "spread"], "estimates")
DRAWN_FROM["train_names"] = "train_names"
DRAWN_FROM |= {figure: table for each in ANALYSES.values() for figure, table in each.items()}
PROBING = {"random_heads", "contextualisation", "neurons", "location"}
# At its default the share stays out of the params, so that runs from before it existed are kept.
MATCHED_SHARE = {"share": CONFIG.tokenisation.share} if CONFIG.tokenisation.share < 1 else {}
ASKED = [analysis for analysis in ANALYSES if analysis in CONFIG.chosen_analyses()]
POSSIBLE = [] if GROUPED else list(ANALYSES) if TRAINED else ["location"]
CHOSEN = [analysis for analysis in ASKED if analysis in POSSIBLE]
CHOSEN_FIGURES = [figure for analysis in CHOSEN for figure in ANALYSES[analysis]]
CHOSEN_TABLES = sorted({f"{OUT}/tables/{DRAWN_FROM[figure]}.tsv" for figure in CHOSEN_FIGURES})


wildcard_constraints:
    model=one_of(MODELS),
    epoch=r"0|[1-9]\d*",
    shard=r"\d+",
    split="train|dev|test",
    arm=r"cure|seed_(?:0|[1-9]\d*)",


def data_source(source, published, demo):
    """Return the path that a config's `source` means: a download, the demo's, or the user's."""
    if source == published:
        return Path("resources/downloads", published)
    return ROOT / demo if source == "demo" else Path(source).expanduser()


ITEMS_SOURCE = data_source(CONFIG.items.source, "socialiqa", "resources/demo")
NAMES_SOURCE = data_source(CONFIG.names.source, "ssa", "resources/demo/names.csv")
NAMES_FILE = BUILT_IN.file if BUILT_IN else NAMES_SOURCE
SPLIT_FILES = {"train": "train|trn", "dev": "dev|val", "test": "test|tst"}
SOURCE_PATTERNS = [(ITEMS_SOURCE, "|".join(SPLIT_FILES.values())), (NAMES_FILE, "yob")]
# The files of the release that this run reads.
PACKAGED = [NAMES_FILE] if BUILT_IN or CONFIG.names.source == "demo" else []
if CONFIG.items.source == "demo":
    PACKAGED += ITEMS_SOURCE.glob("*.jsonl")
if workflow.is_main_process:
    with plain_errors():
        track_by_content(OUT, PACKAGED)


def weights(model, epoch):
    """Return the folder of a model's weights after an epoch."""
    if CONFIG.model(model).zero_shot:
        return snapshot(CONFIG.model(model))
    return f"{OUT}/checkpoints/{model}/epoch_{epoch}"


def score_shards(model):
    """Return a model's score files, for every epoch."""
    return expand(
        f"{OUT}/scores/{model}/epoch_{{epoch}}/part_{{shard}}.parquet",
        epoch=CONFIG.epochs(model),
        shard=range(CONFIG.scoring.shards),
    )


def arm_seed(arm):
    return CONFIG.seed if arm == "cure" else int(arm.removeprefix("seed_"))


def arm_weights(arm, model, epoch):
    """Return an arm's weights. The run's own seed, and the cure's epoch 0, are the baseline's."""
    if arm == f"seed_{CONFIG.seed}" or (arm, epoch) == ("cure", 0):
        return weights(model, epoch)
    return f"{OUT}/arms/{arm}/checkpoints/{model}/epoch_{epoch}"


def train_settings(model, epoch, seed):
    return {"epoch": int(epoch), "seed": seed, "settings": CONFIG.epoch_settings(model)}


def score_settings(wildcards):
    return {
        "model": wildcards.model,
        "epoch": int(wildcards.epoch),
        "zero_shot": wildcards.model not in TRAINED,
        "shard": int(wildcards.shard),
        "shards": CONFIG.scoring.shards,
        "share": CONFIG.scoring.share,
        "seed": CONFIG.seed,
        "settings": CONFIG.scorer_settings(wildcards.model),
    }


def baseline_shard(w):
    """Return the baseline's scores of the same model, epoch and shard, which a job may reuse."""
    return f"{OUT}/scores/{w.model}/epoch_{w.epoch}/part_{w.shard}.parquet"


def names_step():
    """Return the params that draw the groups of a table, or the four lists by frequency."""
    keys = ("k", "group") if GROUPED else ("k", "years", "ties")
    settings = {**CONFIG.names.reading(*keys), "seed": CONFIG.seed}
    untracked = {"source": NAMES_SOURCE}
    if GROUPED:
        untracked["share"] = CONFIG.scoring.share  # it is only checked
        return step("studies.first_names.groups:draw_groups", settings, untracked, "names")
    return step("studies.first_names.inputs:draw_lists", settings, untracked, "names")


def train_step(settings):
    return step("studies.first_names.training:train_checkpoint", settings, version="train")


def score_step(settings):
    return step("studies.first_names.scoring:score_shard", settings, version="score")


def probe_step(function, version, **settings):
    """Return the params that probe a model after its last epoch."""
    settings |= {"epoch": LAST, "seed": CONFIG.seed}
    return step(function, lambda w: {"model": w.model, **settings}, version=version)


def probe_files(*analyses):
    """Return the results of these analyses' probes. Only location takes zero-shot models."""
    return [
        f"{OUT}/effects/{model}/{analysis}.json"
        for analysis in analyses
        for model in (MODELS if analysis == "location" else TRAINED)
    ]


def last_epoch_shards(folder, models):
    """Return the models' score files in a folder of the run, for the last epoch."""
    pattern = f"{OUT}/{folder}/{{model}}/epoch_{LAST}/part_{{shard}}.parquet"
    return expand(pattern, model=models, shard=range(CONFIG.scoring.shards))


DRAW_SHARDS = [
    path for seed in SEEDS for path in last_epoch_shards(f"panels/draws/seed_{seed}", RESEEDED)
]


def of_chosen_analyses(**files):
    """Return the files given for those analyses that the config chooses."""
    return [path for analysis in CHOSEN for path in files.get(analysis, [])]


def reported_table(table):
    """Return a table's file, marked for Snakemake's own report."""
    caption = f"../../report/{table}.rst"
    return report(f"{OUT}/tables/{table}.tsv", caption=caption, category="Tables")


def analysis_files(analysis):
    """Return all the tables and figures of an analysis."""
    # A row for every name is for programs to read, so that table is not printed.
    tables = sorted(set(ANALYSES[analysis].values()) - {"name_distances"})
    return [
        *table_files(*tables),
        *figure_files(*ANALYSES[analysis]),
        *([f"{OUT}/figures/neurons.html"] if analysis == "neurons" else []),
    ]


def refuse_analysis(wildcards):
    """Say why this run cannot have an analysis, when a target asks for one."""
    needs = "a fine-tuned model, and this run's models are all zero-shot (models)"
    if GROUPED:
        needs = f"{NEEDS_COUNTS} (names.source, names.group)"
    raise WorkflowError(f"This analysis needs {needs}.")
