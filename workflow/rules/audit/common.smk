import json
from contextlib import suppress
from functools import cache

from namesake.downloads.saves import reading
from namesake.errors import InputError
from namesake.home import DEMO_ITEMS, DEMO_NAMES
from namesake.jobs.reruns import PACKAGE
from namesake.names.built_in import find_built_in
from namesake.storage.files import text_digest
from namesake.jobs.audit.changed import content_digest, stamp_digest
from namesake.jobs.audit.memory import BASE_MB, memory_mb

AUDIT = CONFIG.audit
MODELS = {model.label: model for model in AUDIT.models}
PARTS = {label: model.parts() for label, model in MODELS.items()}
ROLE_MODEL = None if AUDIT.suite else AUDIT.role_model  # a suite's cases have slots
WORK = f"{OUT}/work/{{model}}"
FOLDER = f"{OUT}/models/{{model}}"
LOGS = f"{OUT}/logs/{{model}}"
# The plan that the merge reads. Shards read one that has no judge, so a new judge rescores nothing.
FINAL = "judged_plan" if AUDIT.judge else "plan"
JUDGING = {
    "gate": AUDIT.model_dump(include={"min_ratio", "max_gap", "max_flips", "temperature"}),
    "favourable": AUDIT.favourable,
}


wildcard_constraints:
    model=one_of(MODELS),
    plan=one_of({"plan", FINAL}),
    shard=r"\d+",
    shards=r"\d+",


def folder_of(model):
    """A user's own folder is read where it is: a copy could be larger than all else in the run."""
    return model and str(model.local_folder or snapshot(model))


def files_of(*models):
    return [f for m in filter(None, models) for f in local_files(m) or [as_input(folder_of(m))]]


def planned_with(label, plan):
    judge = AUDIT.judge if plan == "judged_plan" else None
    return [each for each in (*PARTS[label], judge, ROLE_MODEL) if each]


def own_files():
    """Folders of items or names are watched by the files that an audit looks for in them."""
    files = [as_input(path) for path in (AUDIT.system, AUDIT.prompt) if path]
    if items := AUDIT.items:
        splits = r"(train|trn|dev|val|test|tst).*\.(jsonl?|[ct]sv|parquet|xlsx|lst)$"
        files += watched(items, splits) or watched(items, r"\.(txt|md|docx|pdf)$")
        files += [
            as_input(path)
            for path in [Path(f"{items.with_suffix('')}-labels.lst")]
            if path.exists()
        ]
    if AUDIT.names and not find_built_in(AUDIT.names):
        files += watched(AUDIT.names, "yob")
    return files


def packaged_files():
    names = AUDIT.names or (Path("us") if AUDIT.suite else None)
    built_in = names and find_built_in(names)
    files = [built_in.file] if built_in else [] if names else [DEMO_NAMES]
    if AUDIT.suite:  # whose variants, such as resumes-plain, share its files
        stem = AUDIT.suite.partition("-")[0]
        return files + sorted((PACKAGE / "audit/design/suites").glob(f"{stem}*"))
    return files if AUDIT.items else [*files, DEMO_ITEMS]


@cache
def plan_settings(label, plan):
    model, with_judge = MODELS[label], plan == "judged_plan"
    scoring = {"chat", "precision", "question_with_choice"}
    written = {
        "model": model.source,
        "revision": model.revision,
        "adapter": model.adapter,
        "judge": AUDIT.judge.source if with_judge else None,
    }
    opening = dict(zip(("weights", "adapter"), map(folder_of, PARTS[label])))
    settings = {
        "options": AUDIT.design_options(CONFIG.seed, with_judge),
        "opening": opening | model.model_dump(include=scoring, exclude_defaults=True),
        "judge": folder_of(AUDIT.judge) if with_judge else None,
        "role_model": folder_of(ROLE_MODEL),
        "snapshots": [snapshot(m) for m in planned_with(label, plan) if not m.local_folder],
        "written": written | model.model_dump(include=scoring),
    }
    return settings | {"asked": text_digest(json.dumps(settings, sort_keys=True), CONTENT)}


def stamps_of(label, plan):
    """A ranker is planned and scored again if it comes to be read in another way."""
    stamps = [STAMPS[each.source] for each in planned_with(label, plan)]
    with suppress(InputError):  # the plan's own job says what is wrong with the model
        stamps += filter(None, [reading(Path(folder_of(PARTS[label][0])))])
    return stamps


def shards_of(wildcards):
    shards = MODELS[wildcards.model].shards or AUDIT.shards
    return [f"{WORK}/scores/part_{shard}_of_{shards}.parquet" for shard in range(shards)]


def shard_options(wildcards):
    """They move a score by rounding alone, so finished shards stand."""
    model = MODELS[wildcards.model]
    device = "auto" if CONFIG.use_gpu and model.gpus > 1 else None
    return {"device": device, "token_budget": model.token_budget}


def memory_for(model, precision):
    with plain_errors():
        return memory_mb(Path(folder_of(model)), precision)


def model_memory(wildcards, input, attempt):
    """Snakemake asks again once the model is downloaded."""
    model = MODELS[wildcards.model]
    return attempt * (model.mem_mb or memory_for(PARTS[model.label][0], model.precision))


def judge_memory(wildcards, input, attempt):
    return attempt * memory_for(AUDIT.judge, "float32")


def of_models(pattern):
    return expand(pattern, model=MODELS)


def gate_input(wildcards):
    if not AUDIT.limits:
        raise WorkflowError(
            "the target gate needs audit.min_ratio, audit.max_gap or audit.max_flips"
        )
    return TARGETS
