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
# A study sets TARGETS, DOWNLOADS (its data) and PRETRAINED (its models, by snapshot).
include: f"workflow/rules/{STUDY}/study.smk"
include: "workflow/rules/sources.smk"


rule all:
    default_target: True
    input:
        TARGETS,


rule downloads:
    input:
        DOWNLOADS,
        [snapshot(model) for name, model in PRETRAINED.items() if name not in ON_DEMAND],


onstart:
    with plain_errors():
        hold_folder(Path.cwd())
    withdraw_verdicts()
    if WARM:
        start_warm_server()
