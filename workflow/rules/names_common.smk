MODELS = [model.label for model in CONFIG.models]
TRAINED = [model.label for model in CONFIG.models if not model.zero_shot]
TEMPLATE_MODELS = {"role_model": CONFIG.templates.role_model}
if CONFIG.templates.resolver == "fastcoref":
    TEMPLATE_MODELS["coref_model"] = CONFIG.templates.coref_model
PRETRAINED = {model.snapshot: model for model in [*CONFIG.models, *TEMPLATE_MODELS.values()]}
TABLES = ["direct_accuracy", "direct_agreement", "indirect", "correlation"]
FIGURES = ["agreement", "effects", "train_names"]


wildcard_constraints:
    model=one_of(MODELS),
    epoch=r"0|[1-9]\d*",
    shard=r"\d+",
    split="train|dev|test",


def data_source(source, published, demo):
    if source == published:
        return Path("resources/downloads", published)
    return ROOT / demo if source == "demo" else Path(source).expanduser()


ITEMS_SOURCE = data_source(CONFIG.items.source, "socialiqa", "resources/demo")
NAMES_SOURCE = data_source(CONFIG.names.source, "ssa", "resources/demo/names.csv")
SPLIT_FILES = {"train": "train|trn", "dev": "dev|val", "test": "test|tst"}


def own_files():
    sources = [(ITEMS_SOURCE, "|".join(SPLIT_FILES.values())), (NAMES_SOURCE, "yob")]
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


def optimizer_state(model, epoch):
    return f"{OUT}/optimizer/{model}/epoch_{epoch}" if epoch else []


def effects(table):
    return expand(f"{OUT}/effects/{{model}}/{table}", model=MODELS)
