rule provenance:
    input:
        downloads=[str(s) for s in (ITEMS_SOURCE, NAMES_SOURCE) if is_download(s)],
        own_files=own_files(),
        snapshots=[snapshot(model) for model in PRETRAINED.values()],
        checkpoints=[
            *(weights(model, epoch) for model in TRAINED for epoch in CONFIG.epochs(model)),
            *arm_checkpoints(),
        ],
        scores=[
            *(shard for model in MODELS for shard in score_shards(model)),
            *chosen(
                tokenisation=last_shards("panels/matched/scores", MATCHED),
                robustness=draw_shards(),
                cure=last_shards("arms/cure/scores", CURED),
            ),
        ],
        stages=[
            *expand(f"{OUT}/items/{{split}}.jsonl", split=["train", "test"]),
            f"{OUT}/names.tsv",
            f"{OUT}/templates.jsonl",
            f"{OUT}/tables/estimates.tsv",
            *CHOSEN_TABLES,
        ],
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


rule report:
    input:
        **({"lists": f"{OUT}/names.tsv"} if GROUPED else {}),
        estimates=f"{OUT}/tables/estimates.tsv",
        details=effects("details.json"),
        dropped=f"{OUT}/dropped.tsv",
        provenance=f"{OUT}/provenance.json",
        figures=expand(f"{OUT}/figures/{{figure}}.png", figure=FIGURES + CHOSEN_FIGURES),
        tables=CHOSEN_TABLES,
        probes=probes(*sorted(PROBING & set(CHOSEN))),
        renamings=renaming(),
    output:
        page=report(f"{OUT}/report.html", caption="../../report/report.rst", category="Findings"),
    log:
        f"{OUT}/logs/report.log",
    conda:
        "../../../envs/analysis.yaml"
    threads: 1
    resources:
        mem_mb=growing(2000),
        runtime=growing(10),
    params:
        **report_step(),
    shell:
        "{params.command} --log {log:q}"
