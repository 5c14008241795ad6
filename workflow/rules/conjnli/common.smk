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
OWN_TEXT = as_input(Path(NLI.pairs.text).expanduser()) if NLI.pairs.text else []
# Every model that the run trains, those from which the adversarial ones start included.
FINE_TUNED = [*NLI.trained(), *CURVE, *(["tagger"] if NLI.uses_tagger() else [])]
FINE_TUNED += [RECIPES[name].start for name in NLI.train if RECIPES[name].adversarial]
CREATION = NLI.pairs.model_dump(exclude={"text"})


wildcard_constraints:
    model=one_of([*READY, *RECIPES]),
    set=one_of([*ASKED, "mnli_train", "adversarial"]),
    epoch=r"[1-9]\d*",


def download_of(name):
    """Return the folder into which a published data set is fetched."""
    if name.startswith("mnli"):
        return public_file("mnli")
    return public_file(name.replace("_", "-") if name.startswith("roles") else f"conjnli-{name}")


def source_of(name):
    """Return the path from which a data set is read: generated, published or the user's."""
    data = getattr(NLI.data, name)
    if data.origin == "generated":
        return f"{OUT}/pairs/generated.jsonl"
    if data.origin == "published":
        return download_of(name)
    return as_input(Path(data.source).expanduser())


def pair_file(name):
    return f"{OUT}/data/{name}.jsonl"


def role_features(model, name):
    """Return the semantic roles of a set's pairs, if the model reads them."""
    return f"{OUT}/features/{name}" if model in RECIPES and RECIPES[model].roles else []


def checkpoint_of(model, epoch=None):
    """Return a model's checkpoint after an epoch, by default the last."""
    return f"{OUT}/checkpoints/{model}/epoch_{epoch or NLI.fine_tuning(model)['epochs']}"


def weights_before(model, epoch):
    """Return the weights from which an epoch starts."""
    if int(epoch) > 1:
        return checkpoint_of(model, int(epoch) - 1)
    start = NLI.tagger.encoder if model == "tagger" else RECIPES[model].start
    return checkpoint_of(start) if isinstance(start, str) else snapshot(start)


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


def table_predictions(table):
    """Return the predictions from which a table is made."""
    models = {"ranking": READY, "curve": CURVE}.get(table, SHOWN)
    sets = ["dev", *MNLI_DEV] if table == "models" else "dev"
    return expand(f"{OUT}/{{model}}/predictions/{{set}}.tsv", model=models, set=sets)
