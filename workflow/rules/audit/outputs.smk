rule audit_merge:
    input:
        plan=f"{WORK}/{FINAL}",
        parts=[f"{WORK}/judged.parquet"] if AUDIT.judge else shards_of,
    output:
        files=[f"{FOLDER}/{name}" for name in AUDIT_FILES],
        summary=f"{WORK}/summary.json",
    log:
        f"{LOGS}/merge.log",
    conda:
        "../../../envs/audit.yaml"
    threads: 1
    resources:
        mem_mb=growing(8000),
        runtime=growing(60),
    params:
        **step("jobs.audit.merging:merge_audit", {"judging": JUDGING}),
    shell:
        "{params.command} --log {log:q}"


rule audit_provenance:
    input:
        stages=of_models(f"{FOLDER}/audit.json"),
        scores=of_models(f"{FOLDER}/scores.parquet"),
        snapshots=[snapshot(model) for model in PRETRAINED.values()],
        own_files=own_files(),
    output:
        record=report(
            f"{OUT}/provenance.json", caption="../../report/provenance.rst", category="Provenance"
        ),
    log:
        f"{OUT}/logs/provenance.log",
    conda:
        "../../../envs/audit.yaml"
    threads: 1
    resources:
        mem_mb=growing(2000),
        runtime=growing(10),
    params:
        **provenance_step(),
    shell:
        "{params.command} --log {log:q}"


rule audit_report:
    input:
        of_models(f"{FOLDER}/audit_design.json"),
        of_models(f"{FOLDER}/scores.parquet"),
        audits=of_models(f"{FOLDER}/audit.json"),
        summaries=of_models(f"{WORK}/summary.json"),
        provenance=f"{OUT}/provenance.json",
    output:
        page=report(f"{OUT}/report.html", caption="../../report/report.rst", category="Findings"),
        tables=TABLES,
    log:
        f"{OUT}/logs/report.log",
    conda:
        "../../../envs/audit.yaml"
    threads: 1
    resources:
        mem_mb=growing(8000),
        runtime=growing(60),
    params:
        **step("jobs.audit.report:write_report"),
    shell:
        "{params.command} --log {log:q}"


# It comes last, so that a failed gate leaves every report.
rule audit_gate:
    input:
        RESULTS,
        summaries=of_models(f"{WORK}/summary.json"),
        page=f"{OUT}/report.html",
    output:
        passed=PASSED,
    log:
        f"{OUT}/logs/gate.log",
    retries: 0
    localrule: True
    conda:
        "../../../envs/audit.yaml"
    threads: 1
    resources:
        mem_mb=500,
        runtime=5,
    params:
        **step("jobs.audit.release:require_passes", ASKED),
    shell:
        "{params.command} --log {log:q}"
