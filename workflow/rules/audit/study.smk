include: "common.smk"


if not MODELS:
    raise WorkflowError("audit.models names no model; see config/audit.yaml")

USED = [each for label in MODELS for each in planned_with(label, FINAL)]
PRETRAINED = {model.snapshot: model for model in USED if not model.local_folder}
with plain_errors():
    CONTENT = content_digest([*own_files(), *packaged_files()])
    STAMPS = {model.source: stamp_digest(local_files(model)) for model in USED}
DOWNLOADS = []
VERDICT_RULES = {"audit_merge", "audit_report", "audit_gate"}
TABLES = expand(f"{OUT}/tables/{{table}}.tsv", table=["models", "groups", "gaps", "changes"])
AUDIT_FILES = ["audit.json", "audit_design.json", "scores.parquet", "verdict.json", "report.html"]
AUDIT_FILES += ["junit.xml", "summary.md"]
AUDIT_FILES += expand("{table}.tsv", table=["effects", "groups", "flags", "names", "dropped"])
RESULTS = [f"{OUT}/report.html", *TABLES]
RESULTS += [path for name in AUDIT_FILES for path in of_models(f"{FOLDER}/{name}")]
# A pass is named by what it is of, so that it never stands for another config.
ASKED = {"asked": [plan_settings(label, FINAL)["asked"] for label in MODELS], "judging": JUDGING}
PASSED = f"{OUT}/work/.passed_{text_digest(json.dumps(ASKED, sort_keys=True))[:16]}"
TARGETS = [*RESULTS, PASSED] if AUDIT.limits else RESULTS


include: "scoring.smk"
include: "outputs.smk"


rule gate:
    input:
        gate_input,


rule reports:
    input:
        RESULTS,
