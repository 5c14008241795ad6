import re
from contextlib import contextmanager

from snakemake.exceptions import WorkflowError
from snakemake.settings.types import DeploymentMethod

from namesake.errors import NamesakeError
from namesake.hardware import describe_driver
from namesake.jobs.code_digest import all_step_digests
from namesake.jobs.command import step_params
from namesake.jobs.config import validate_config
from namesake.jobs.locks import hold_folder


@contextmanager
def plain_errors():
    try:
        yield
    except NamesakeError as error:
        raise WorkflowError(str(error)) from None


with plain_errors():
    given = [*map(str, workflow.overwrite_configfiles or ["config/config.yaml"]), "--config"]
    # Only downloads read the mirror, and a compute node may not see it.
    unused = {"mirror": None} if workflow.remote_exec else {}
    CONFIG = validate_config({**config, **unused}, " and ".join(given))

OUT = f"results/{CONFIG.run}"
MODELS = [model.label for model in CONFIG.models]
TRAINED = [model.label for model in CONFIG.models if not model.zero_shot]
TEMPLATE_MODELS = {"role_model": CONFIG.templates.role_model}
if CONFIG.templates.resolver == "fastcoref":
    TEMPLATE_MODELS["coref_model"] = CONFIG.templates.coref_model
PRETRAINED = {model.snapshot: model for model in [*CONFIG.models, *TEMPLATE_MODELS.values()]}
TABLES = ["direct_accuracy", "direct_agreement", "indirect", "correlation"]
FIGURES = ["agreement", "effects", "train_names"]
GPU = int(CONFIG.use_gpu)


def one_of(names):
    return "|".join(map(re.escape, names)) or "(?!)"


wildcard_constraints:
    model=one_of(MODELS),
    epoch=r"0|[1-9]\d*",
    shard=r"\d+",
    split="train|dev|test",


def step(name, settings={}, untracked={}, track_code=True):
    """Params that run namesake.steps.<name>. Settings are a mapping, or a function of wildcards."""
    in_conda = DeploymentMethod.CONDA in workflow.deployment_settings.deployment_method
    return step_params(
        name,
        settings if callable(settings) else lambda wildcards: settings,
        untracked if callable(untracked) else lambda wildcards: untracked,
        python="python" if in_conda else sys.executable,
        track_code=track_code,
        gpu_locks=None if workflow.remote_exec else Path(".snakemake/gpus"),
    )


def growing(amount):
    """A resource that grows with each retry."""
    return lambda wildcards, attempt: amount * attempt


def data_source(source, published, demo):
    if source == published:
        return Path("resources/downloads", published)
    return ROOT / demo if source == "demo" else Path(source).expanduser()


def is_download(source):
    return source.parent == Path("resources/downloads")


def watched(source, pattern=""):
    """A user's folder is watched by those of its files that matter, not by its own time stamp."""
    if is_download(source) or not source.is_dir():
        return [str(source)]
    files = [path for path in source.rglob("*") if re.search(pattern, path.name, re.IGNORECASE)]
    return sorted(str(path) for path in files if path.is_file())


ITEMS_SOURCE = data_source(CONFIG.items.source, "socialiqa", "resources/demo")
NAMES_SOURCE = data_source(CONFIG.names.source, "ssa", "resources/demo/names.csv")
SPLIT_FILES = {"train": "train|trn", "dev": "dev|val", "test": "test|tst"}


def own_files():
    sources = [(ITEMS_SOURCE, "|".join(SPLIT_FILES.values())), (NAMES_SOURCE, "yob")]
    return [file for s, pattern in sources if not is_download(s) for file in watched(s, pattern)]


def model_files(wildcards):
    folder = PRETRAINED[wildcards.snapshot].local_folder
    return watched(folder, r"\.(json|txt|model|jinja|safetensors|bin)$") if folder else []


def snapshot(model):
    return f"resources/models/{model.snapshot}"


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
