import sys
from pathlib import Path

from snakemake.utils import min_version

min_version("9.27")

ROOT = Path(workflow.basedir)
if (ROOT / "src").is_dir():  # a checkout needs no install
    sys.path.insert(0, str(ROOT / "src"))


configfile: ROOT / "config/sources.yaml"
configfile: ROOT / "config/config.yaml"


report: "workflow/report/workflow.rst"


include: "workflow/rules/common.smk"
include: "workflow/rules/sources.smk"
include: "workflow/rules/inputs.smk"
include: "workflow/rules/training.smk"
include: "workflow/rules/scoring.smk"
include: "workflow/rules/statistics.smk"
include: "workflow/rules/figures.smk"
include: "workflow/rules/report.smk"


rule all:
    default_target: True
    input:
        f"{OUT}/report.html",
        expand(f"{OUT}/tables/{{table}}.{{form}}", table=TABLES, form=["tsv", "md", "tex"]),
        expand(f"{OUT}/figures/{{figure}}.{{form}}", figure=FIGURES, form=["pdf", "png"]),
        f"{OUT}/provenance.json",


rule downloads:
    input:
        [str(path) for path in (ITEMS_SOURCE, NAMES_SOURCE)],
        [snapshot(model) for model in [*CONFIG.models, *TEMPLATE_MODELS.values()]],


rule fine_tune:
    input:
        [weights(model, epoch) for model in TRAINED for epoch in CONFIG.epochs(model)],


onstart:
    with plain_errors():
        hold_folder(Path.cwd())
