rule provenance:
    input:
        downloads=[str(s) for s in (ITEMS_SOURCE, NAMES_SOURCE) if is_download(s)],
        own_files=[
            file
            for source, pattern in SOURCE_PATTERNS
            if not is_download(source)
            for file in watched(source, pattern)
        ],
        snapshots=[snapshot(model) for model in PRETRAINED.values()],
        checkpoints=[
            *(weights(model, epoch) for model in TRAINED for epoch in CONFIG.epochs(model)),
            *of_chosen_analyses(
                robustness=[
                    arm_weights(f"seed_{s}", m, LAST) for s in SEEDS[1:] for m in RESEEDED
                ],
                cure=[arm_weights("cure", model, LAST) for model in CURED],
            ),
        ],
        scores=[
            *(shard for model in MODELS for shard in score_shards(model)),
            *of_chosen_analyses(
                tokenisation=last_epoch_shards("panels/matched/scores", MATCHED),
                robustness=DRAW_SHARDS,
                cure=last_epoch_shards("arms/cure/scores", CURED),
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
        details=expand(f"{OUT}/effects/{{model}}/details.json", model=MODELS),
        dropped=f"{OUT}/dropped.tsv",
        provenance=f"{OUT}/provenance.json",
        figures=expand(f"{OUT}/figures/{{figure}}.png", figure=FIGURES + CHOSEN_FIGURES),
        tables=CHOSEN_TABLES,
        probes=probe_files(*sorted(PROBING & set(CHOSEN))),
        # The same people are renamed in every epoch, so the first epoch's counts serve for all.
        renamings=of_chosen_analyses(cure=[f"{OUT}/arms/cure/items/epoch_1.json"]),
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
        **step(
            "studies.first_names.report:write_report",
            {"credit": BUILT_IN and BUILT_IN.credit, "left_out": ASKED} if GROUPED else {},
        ),
    shell:
        "{params.command} --log {log:q}"
