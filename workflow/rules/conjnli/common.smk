NLI = CONFIG.conjnli
READY = {model.label: model for model in NLI.evaluate}
RECIPES = NLI.recipes()
SHOWN = [*READY, *NLI.trained()]
CURVE = NLI.curve()
TABLES = ["models", "conjunctions", *(["ranking"] if READY else []), *(["curve"] if CURVE else [])]
MNLI_DEV = [name for name in ("mnli_matched", "mnli_mismatched") if getattr(NLI.data, name)]
ASKED = ["dev", *(["test"] if NLI.data.test else []), *MNLI_DEV]
DATA = NLI.data_used()
PAIR_SETS = [name for name in DATA if not name.startswith("roles")]
CREATION = NLI.pairs.model_dump(exclude={"text"})


wildcard_constraints:
    model=one_of([*READY, *RECIPES]),
    set=one_of([*ASKED, "mnli_train", "adversarial"]),
    epoch=r"[1-9]\d*",


def published(name):
    if name.startswith("mnli"):
        return public_file("mnli")
    return public_file(name.replace("_", "-") if name.startswith("roles") else f"conjnli-{name}")


def source_of(name):
    data = getattr(NLI.data, name)
    if data.origin == "generated":
        return f"{OUT}/pairs/generated.jsonl"
    return (
        published(name) if data.origin == "published" else as_input(Path(data.source).expanduser())
    )


def own_text():
    return as_input(Path(NLI.pairs.text).expanduser()) if NLI.pairs.text else []


def own_files():
    return [
        own_text() if data.origin == "generated" else source_of(name)
        for name, data in DATA.items()
        if data.origin != "published"
    ]


def pair_file(name):
    return f"{OUT}/data/{name}.jsonl"


def role_features(model, name):
    return f"{OUT}/features/{name}" if model in RECIPES and RECIPES[model].roles else []


def checkpoint_of(model, epoch=None):
    return f"{OUT}/checkpoints/{model}/epoch_{epoch or NLI.fine_tuning(model)['epochs']}"


def weights_before(model, epoch):
    if int(epoch) > 1:
        return checkpoint_of(model, int(epoch) - 1)
    start = NLI.tagger.encoder if model == "tagger" else RECIPES[model].start
    return checkpoint_of(start) if isinstance(start, str) else snapshot(start)


def optimizer_before(model, epoch):
    return f"{OUT}/optimizer/{model}/epoch_{int(epoch) - 1}" if int(epoch) > 1 else []


def epoch_settings(model, epoch):
    settings = {"settings": NLI.fine_tuning(model), "seed": CONFIG.seed, "epoch": int(epoch)}
    if int(epoch) > settings["settings"]["epochs"]:
        raise WorkflowError(f"{model} has no epoch {epoch}")
    if model == "tagger":
        return settings | {"limit": NLI.data.roles_train.limit}
    if RECIPES[model].adversarial:
        settings |= {"amount": RECIPES[model].amount, "mnli_sample": NLI.adversarial.mnli_sample}
    return settings


def if_adversarial(model, files):
    return files if RECIPES[model].adversarial else []


def predictions(models, name):
    return expand(f"{OUT}/{{model}}/predictions/{{set}}.tsv", model=models, set=name)


def table_files(table):
    return [f"{OUT}/tables/{table}.{form}" for form in ("tsv", "md", "tex")]


def table_predictions(table):
    models = {"ranking": READY, "curve": CURVE}.get(table, SHOWN)
    return predictions(models, ["dev", *MNLI_DEV] if table == "models" else "dev")


def checkpoints_used():
    models = [*NLI.trained(), *CURVE, *(["tagger"] if NLI.uses_tagger() else [])]
    models += [RECIPES[name].start for name in NLI.train if RECIPES[name].adversarial]
    return [checkpoint_of(model) for model in dict.fromkeys(models)]
