from namesake.names.built_in import find_built_in
from namesake.studies.first_names.source import NEEDS_COUNTS, has_groups

with plain_errors():
    GROUPED = has_groups(CONFIG.names)  # a table's groups stand in for the four lists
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
SEEDS = list(range(CONFIG.seed, CONFIG.seed + CONFIG.robustness.seeds))
TABLES = ["direct_accuracy", "direct_agreement", "indirect", "log_odds", "correlation"]
FIGURES = ["agreement", "effects"] + ["train_names"] * (not GROUPED)
# Each analysis's figures, with the table that each is drawn from.
ANALYSES = {
    "random_heads": {"random_heads": "random_heads"},
    "contextualisation": {"cka": "contextualisation", "cosine": "contextualisation"},
    "neurons": {"neurons": "neurons"},
    "tokenisation": {"matched": "matched", "frequency_bins": "frequency_bins"},
    "location": {"location": "location"},
    "robustness": {"robustness": "robustness"},
    "cure": {"cure": "cure"},
}
DRAWN_FROM = {"agreement": "estimates", "effects": "estimates", "train_names": "train_names"}
DRAWN_FROM |= {figure: table for each in ANALYSES.values() for figure, table in each.items()}
PROBING = {"random_heads", "contextualisation", "neurons", "location"}
# It stays out of the params at its default, which earlier runs lacked.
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
    if source == published:
        return Path("resources/downloads", published)
    return ROOT / demo if source == "demo" else Path(source).expanduser()


ITEMS_SOURCE = data_source(CONFIG.items.source, "socialiqa", "resources/demo")
NAMES_SOURCE = data_source(CONFIG.names.source, "ssa", "resources/demo/names.csv")
NAMES_FILE = BUILT_IN.file if BUILT_IN else NAMES_SOURCE
SPLIT_FILES = {"train": "train|trn", "dev": "dev|val", "test": "test|tst"}


def own_files():
    sources = [(ITEMS_SOURCE, "|".join(SPLIT_FILES.values())), (NAMES_FILE, "yob")]
    return [file for s, pattern in sources if not is_download(s) for file in watched(s, pattern)]


def weights(model, epoch):
    if CONFIG.model(model).zero_shot:
        return snapshot(CONFIG.model(model))
    return f"{OUT}/checkpoints/{model}/epoch_{epoch}"


def score_shards(model):
    return expand(
        f"{OUT}/scores/{model}/epoch_{{epoch}}/part_{{shard}}.parquet",
        epoch=CONFIG.epochs(model),
        shard=range(CONFIG.scoring.shards),
    )


def optimizer_state(model, epoch, folder=OUT):
    return f"{folder}/optimizer/{model}/epoch_{epoch}" if epoch else []


def arm_seed(arm):
    return CONFIG.seed if arm == "cure" else int(arm.removeprefix("seed_"))


def arm_weights(arm, model, epoch):
    """The run's own seed is the baseline, and the cure starts from the baseline's random head."""
    if arm == f"seed_{CONFIG.seed}" or (arm, epoch) == ("cure", 0):
        return weights(model, epoch)
    return f"{OUT}/arms/{arm}/checkpoints/{model}/epoch_{epoch}"


def arm_items(arm, epoch):
    if arm == "cure":
        return f"{OUT}/arms/cure/items/epoch_{epoch}.jsonl"
    return f"{OUT}/items/train.jsonl"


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
    return f"{OUT}/scores/{w.model}/epoch_{w.epoch}/part_{w.shard}.parquet"


def names_step():
    keys = ("k", "group") if GROUPED else ("k", "years", "ties")
    settings = {**CONFIG.names.reading(*keys), "seed": CONFIG.seed}
    untracked = {"source": NAMES_SOURCE}
    if GROUPED:
        untracked["share"] = CONFIG.scoring.share  # it is only checked
        return step("studies.first_names.groups:draw_groups", settings, untracked, "names")
    return step("studies.first_names.inputs:draw_lists", settings, untracked, "names")


def report_step():
    settings = {"credit": BUILT_IN and BUILT_IN.credit, "left_out": ASKED} if GROUPED else {}
    return step("studies.first_names.report:write_report", settings)


def train_step(settings):
    return step("studies.first_names.training:train_checkpoint", settings, version="train")


def score_step(settings):
    return step("studies.first_names.scoring:score_shard", settings, version="score")


def probe_step(function, version, **settings):
    settings |= {"epoch": LAST, "seed": CONFIG.seed}
    return step(function, lambda w: {"model": w.model, **settings}, version=version)


def probes(*analyses):
    return [
        f"{OUT}/effects/{model}/{analysis}.json"
        for analysis in analyses
        for model in (MODELS if analysis == "location" else TRAINED)
    ]


def last_shards(folder, models):
    pattern = f"{OUT}/{folder}/{{model}}/epoch_{LAST}/part_{{shard}}.parquet"
    return expand(pattern, model=models, shard=range(CONFIG.scoring.shards))


def draw_shards():
    models = CONFIG.trained("robustness")
    return [path for seed in SEEDS for path in last_shards(f"panels/draws/seed_{seed}", models)]


def chosen(**files):
    """The files of those analyses that the config chooses."""
    return [path for analysis in CHOSEN for path in files.get(analysis, [])]


def arm_checkpoints():
    models = CONFIG.trained("robustness")
    return chosen(
        robustness=[arm_weights(f"seed_{s}", model, LAST) for s in SEEDS[1:] for model in models],
        cure=[arm_weights("cure", model, LAST) for model in CURED],
    )


def renaming():
    """The same people are renamed in every epoch, so the first speaks for all."""
    return chosen(cure=[f"{OUT}/arms/cure/items/epoch_1.json"])


def reported_table(table):
    caption = f"../../report/{table}.rst"
    return report(f"{OUT}/tables/{table}.tsv", caption=caption, category="Tables")


def printed_tables(*tables):
    return expand(f"{OUT}/tables/{{table}}.{{form}}", table=tables, form=["md", "tex"])


def figure_files(*figures):
    return expand(f"{OUT}/figures/{{figure}}.{{form}}", figure=figures, form=["pdf", "png"])


def analysis_files(analysis):
    tables = sorted(set(ANALYSES[analysis].values()))
    return [
        *(f"{OUT}/tables/{table}.tsv" for table in tables),
        *printed_tables(*tables),
        *figure_files(*ANALYSES[analysis]),
        *[f"{OUT}/figures/neurons.html"] * (analysis == "neurons"),
    ]


def refusal(wildcards):
    needs = "a fine-tuned model, and this run's models are all zero-shot (models)"
    if GROUPED:
        needs = f"{NEEDS_COUNTS} (names.source, names.group)"
    raise WorkflowError(f"This analysis needs {needs}.")


def effects(table):
    return expand(f"{OUT}/effects/{{model}}/{table}", model=MODELS)
