import os
import re
from contextlib import contextmanager

from snakemake.exceptions import WorkflowError
from snakemake.settings.types import DeploymentMethod

from namesake.errors import NamesakeError
from namesake.hardware import describe_driver
from namesake.jobs.reruns import code_digest, recorded_versions
from namesake.jobs.command import start_warm_server, step_params
from namesake.jobs.config import run_as_written, validate_config
from namesake.jobs.driver import as_input, hold_folder, keep_log_brief
from namesake.jobs.gpus import gpu_resources


@contextmanager
def plain_errors():
    """Have Snakemake show an error of namesake's without a traceback."""
    try:
        yield
    except NamesakeError as error:
        raise WorkflowError(str(error)) from None


if re.search("[{}]", str(ROOT)):  # Snakemake reads braces in a conda file's path as wildcards
    raise WorkflowError(f"Snakemake cannot run a workflow under {ROOT}; take the braces out.")

if os.environ.get("NAMESAKE_BRIEF"):
    keep_log_brief(logger)

with plain_errors():
    given = [*map(str, workflow.overwrite_configfiles or ["config/config.yaml"]), "--config"]
    # Only downloads read the mirror, and a compute node may not see it.
    unused = {"mirror": None} if workflow.remote_exec else {}
    written = run_as_written(workflow.config_settings.config_args or ())
    CONFIG = validate_config({**config, **written, **unused}, " and ".join(given))

OUT = f"results/{CONFIG.run}"
STUDY = "first_names" if CONFIG.study == "names" else CONFIG.study
IN_CONDA = DeploymentMethod.CONDA in workflow.deployment_settings.deployment_method
# Jobs that share this interpreter and machine fork from one process. Only on Linux is that safe.
WARM = sys.platform == "linux" and not IN_CONDA and not workflow.remote_exec
ON_DEMAND = set()  # the models that are fetched only when a target asks for them
VERDICT_RULES = set()  # the rules whose outputs say pass or fail
VERSIONS = recorded_versions(OUT)
CODE = {}  # each step's version or digest, for the provenance
# Epochs run one after another, so an epoch that waits leaves cores idle later. Other jobs have 0.
TRAINING_PRIORITY = 1


def one_of(names):
    """Return a pattern that matches these names and nothing else."""
    return "|".join(map(re.escape, names)) or "(?!)"


def step(function, settings={}, untracked={}, version=None):
    """Return the params that run `module:function` of namesake.

    `settings` and `untracked` are mappings, or functions of the wildcards, and both become the
    function's arguments. The job reruns when `settings` changes. With a result `version` it also
    reruns when that is raised, and without one when its code changes.
    """
    path, name = function.split(":")
    code = CODE[version or name] = VERSIONS[version] if version else code_digest(path)
    return step_params(
        function,
        settings if callable(settings) else lambda wildcards: settings,
        untracked if callable(untracked) else lambda wildcards: untracked,
        python="python" if IN_CONDA else sys.executable,
        code=code,
        gpu_locks=None if workflow.remote_exec else Path(".snakemake/gpus"),
        warm=WARM,
    )


def growing(amount):
    """Return a resource that grows with each retry."""
    return lambda wildcards, attempt: amount * attempt


def gpus(count=1):
    return gpu_resources(count, CONFIG.gres) if CONFIG.use_gpu else {}


def is_download(source):
    return source.parent == Path("resources/downloads")


def watched(source, pattern=""):
    """Return the file, or those in a user's folder that match. A folder's own time says little."""
    if is_download(source) or not source.is_dir():
        return [as_input(source)]
    files = [path for path in source.rglob("*") if re.search(pattern, path.name, re.IGNORECASE)]
    return sorted(as_input(path) for path in files if path.is_file())


def local_files(model):
    """Return the files of a model in a user's folder, and none for a model on the hub."""
    folder = model.local_folder
    return watched(folder, r"\.(json|txt|model|jinja|safetensors|bin)$") if folder else []


def snapshot(model):
    """Return the folder into which a model is fetched."""
    return f"resources/models/{model.snapshot}"


def public_file(name):
    """Return the folder into which `sources.files.<name>` is fetched."""
    return f"resources/downloads/{name}"


def optimizer_before(model, epoch, folder=OUT):
    """Return the optimiser state from which an epoch starts. The first epoch has none."""
    return f"{folder}/optimizer/{model}/epoch_{int(epoch) - 1}" if int(epoch) > 1 else []


def table_files(*tables, forms=("tsv", "md", "tex")):
    return [f"{OUT}/tables/{table}.{form}" for table in tables for form in forms]


def figure_files(*figures):
    return [f"{OUT}/figures/{figure}.{form}" for figure in figures for form in ("pdf", "png")]


def withdraw_verdicts():
    """Delete the verdicts that this run will replace, so that none is left if it stops early."""
    for job in () if workflow.touch else workflow.dag.needrun_jobs():
        for path in job.output if job.rule.name in VERDICT_RULES else ():
            Path(path).unlink(missing_ok=True)


def provenance_step():
    settings = {"config": CONFIG.of_study(), "code": CODE}
    return step(
        "jobs.provenance:write_provenance", settings, untracked={"driver": describe_driver(ROOT)}
    )
