"""A server that imports libraries once, and forks for each command of the tests' workflows.

It keeps namesake's own modules only for the length of one run, so that each run has the code of its
own checkout.
"""

import gc
import os
import pkgutil
import runpy
import sys
from contextlib import suppress

JOB_LIBRARIES = """
    accelerate huggingface_hub:snapshot_download matplotlib.backends.backend_agg
    matplotlib.backends.backend_pdf fontTools.subset pyarrow.pandas_compat pydantic:validate_call
    spacy.lang.en torch.profiler transformers:AutoModel transformers:AutoTokenizer
    transformers:BertModel transformers:GPT2Model transformers:LlamaModel transformers:RobertaModel
"""
SNAKEMAKE_LIBRARIES = """
    pydantic:BaseModel smart_open snakemake.cli snakemake.profiles snakemake.report
    snakemake_executor_plugin_slurm
"""
current_run = None


def forget_namesake():
    for name in [name for name in sys.modules if name.partition(".")[0] == "namesake"]:
        del sys.modules[name]


def import_step(words):
    """The last word, which sitecustomize.py adds, tells one run from another."""
    global current_run
    if words[0] == "-m":
        return
    if (run := (words[0], words.pop())) != current_run:
        current_run = run
        forget_namesake()
        runpy.run_path(words[0])["_import_package"]()
    with suppress(Exception):  # the job meets it again, and logs it
        step = words[1] if ":" in words[1] else f"steps.{words[1]}"  # as 408c3fb named them
        pkgutil.resolve_name(f"namesake.{step}")


def run_job():
    if sys.argv[0] == "-m":
        forget_namesake()
        sys.path.insert(0, os.environ["WARM_SOURCE"])
        sys.stdout = os.fdopen(os.dup(1), "w", buffering=1)  # the server's took itself for a file
        return run_module("namesake")
    return runpy.run_path(sys.argv[0])["main"]()


def run_module(name):
    """Do as `python -m` does, and return the exit status."""
    try:
        runpy.run_module(name, run_name="__main__")
    except SystemExit as end:
        return end.code or 0
    return 0


if __name__ == "__main__":
    kind, warm, descriptor = sys.argv[1:]
    serve = runpy.run_path(warm)["serve"]
    gc.disable()  # imports leave next to no garbage
    for library in (JOB_LIBRARIES if kind == "jobs" else SNAKEMAKE_LIBRARIES).split():
        pkgutil.resolve_name(library)
    if mappings := sys.modules.get("transformers.conversion_mapping"):
        mappings.get_checkpoint_conversion_mapping("")  # as jobs/launch.py does
    gc.freeze()
    gc.enable()
    sys.dont_write_bytecode = False  # or each run would compile its checkout again
    if kind == "jobs":
        serve(int(descriptor), import_step, run_job)
    else:
        serve(int(descriptor), lambda words: None, lambda: run_module("snakemake"))
