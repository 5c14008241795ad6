rule match_names:
    input:
        watched(NAMES_SOURCE, "yob"),
        weights=lambda w: weights(w.model, 0),
        lists=f"{OUT}/names.tsv",
    output:
        panel=f"{OUT}/panels/matched/{{model}}.jsonl",
    log:
        f"{OUT}/logs/match_names_{{model}}.log",
    conda:
        "../../../envs/torch.yaml"
    threads: 1
    resources:
        mem_mb=growing(4000),
        runtime=growing(20),
    params:
        **step(
            "studies.first_names.tokenisation.draws:match_names",
            {
                **CONFIG.tokenisation.model_dump(exclude={"models", "share"}),
                **MATCHED_SHARE,
                **COUNTS,
                "seed": CONFIG.seed,
            },
            {"source": NAMES_SOURCE},
            version="match_names",
        ),
    shell:
        "{params.command} --log {log:q}"


use rule score as score_matched with:
    input:
        weights=lambda w: weights(w.model, w.epoch),
        templates=f"{OUT}/templates.jsonl",
        lists=f"{OUT}/panels/matched/{{model}}.jsonl",
        scored=baseline_shard,
    output:
        scores=f"{OUT}/panels/matched/scores/{{model}}/epoch_{{epoch}}/part_{{shard}}.parquet",
    log:
        f"{OUT}/logs/matched_score_{{model}}_{{epoch}}_{{shard}}.log",
    params:
        **score_step(lambda w: score_settings(w) | {"share": 1, **MATCHED_SHARE, "is_panel": True}),


rule tabulate_tokenisation:
    input:
        scores=last_epoch_shards("panels/matched/scores", MATCHED),
        panels=expand(f"{OUT}/panels/matched/{{model}}.jsonl", model=MATCHED),
        templates=f"{OUT}/templates.jsonl",
    output:
        tables=[reported_table(table) for table in ("matched", "frequency_bins")],
        printed=table_files("matched", "frequency_bins", forms=PRINTED),
        distances=f"{OUT}/tables/name_distances.tsv",
    log:
        f"{OUT}/logs/tabulate_tokenisation.log",
    conda:
        "../../../envs/analysis.yaml"
    threads: 2
    resources:
        mem_mb=growing(4000),
        runtime=growing(60),
    params:
        **step(
            "studies.first_names.tokenisation.estimates:tabulate_tokenisation",
            {**CONFIG.tokenisation.model_dump(include={"bins", "share"}), "seed": CONFIG.seed},
        ),
    shell:
        "{params.command} --log {log:q}"
