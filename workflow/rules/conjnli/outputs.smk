rule nli_table:
    input:
        predictions=lambda w: table_predictions(w.table),
        checkpoints=lambda w: [checkpoint_of(model) for model in CURVE if w.table == "curve"],
    output:
        tables=table_files("{table}"),
    log:
        f"{OUT}/logs/table_{{table}}.log",
    wildcard_constraints:
        table=one_of(TABLES),
    conda:
        "../../../envs/analysis.yaml"
    threads: 1
    resources:
        mem_mb=growing(2000),
        runtime=growing(10),
    params:
        **step("studies.conjnli.estimates:write_estimates", lambda w: {"name": w.table}),
    shell:
        "{params.command} --log {log:q}"


rule plot_adversarial_curve:
    input:
        table=f"{OUT}/tables/curve.tsv",
    output:
        pdf=f"{OUT}/figures/curve.pdf",
        png=report(
            f"{OUT}/figures/curve.png",
            caption="../../report/conjnli_curve.rst",
            category="Figures",
        ),
    log:
        f"{OUT}/logs/plot_curve.log",
    conda:
        "../../../envs/analysis.yaml"
    threads: 1
    resources:
        mem_mb=growing(2000),
        runtime=growing(10),
    params:
        **step("studies.conjnli.report:draw_curve"),
    shell:
        "{params.command} --log {log:q}"


rule nli_provenance:
    input:
        downloads=DOWNLOADS,
        own_files=[
            OWN_TEXT if data.origin == "generated" else source_of(name)
            for name, data in DATA.items()
            if data.origin != "published"
        ],
        snapshots=[snapshot(model) for model in PRETRAINED.values()],
        checkpoints=[checkpoint_of(model) for model in dict.fromkeys(FINE_TUNED)],
        stages=[*map(pair_file, PAIR_SETS), *(f"{OUT}/tables/{table}.tsv" for table in TABLES)],
    output:
        record=report(
            f"{OUT}/provenance.json", caption="../../report/provenance.rst", category="Provenance"
        ),
    log:
        f"{OUT}/logs/provenance.log",
    conda:
        "../../../envs/analysis.yaml"
    threads: 1
    resources:
        mem_mb=growing(2000),
        runtime=growing(10),
    params:
        **provenance_step(),
    shell:
        "{params.command} --log {log:q}"


rule nli_report:
    input:
        tables=[f"{OUT}/tables/{table}.tsv" for table in TABLES],
        pairs=[pair_file(name) for name in PAIR_SETS],
        tagger=f"{OUT}/tagger/summary.json" if NLI.uses_tagger() else [],
        curve=f"{OUT}/figures/curve.png" if CURVE else [],
        provenance=f"{OUT}/provenance.json",
    output:
        page=report(
            f"{OUT}/report.html", caption="../../report/conjnli_report.rst", category="Findings"
        ),
    log:
        f"{OUT}/logs/report.log",
    conda:
        "../../../envs/analysis.yaml"
    threads: 1
    resources:
        mem_mb=growing(4000),
        runtime=growing(10),
    params:
        **step(
            "studies.conjnli.report:write_report",
            {"sources": {name: dict(data) for name, data in DATA.items()}},
        ),
    shell:
        "{params.command} --log {log:q}"
