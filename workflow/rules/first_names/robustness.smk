rule draw_names:
    input:
        watched(NAMES_SOURCE, "yob"),
        lists=f"{OUT}/names.tsv",
    output:
        panel=f"{OUT}/panels/draws.jsonl",
    log:
        f"{OUT}/logs/draw_names.log",
    conda:
        "../../../envs/data.yaml"
    threads: 1
    resources:
        mem_mb=growing(2000),
        runtime=growing(10),
    params:
        **step(
            "studies.first_names.robustness.draws:draw_names",
            {**COUNTS, "draws": CONFIG.robustness.draws, "seed": CONFIG.seed},
            {"source": NAMES_SOURCE},
            version="draw_names",
        ),
    shell:
        "{params.command} --log {log:q}"


use rule score as score_draws with:
    input:
        weights=lambda w: arm_weights(w.arm, w.model, int(w.epoch)),
        templates=f"{OUT}/templates.jsonl",
        lists=f"{OUT}/panels/draws.jsonl",
        scored=lambda w: baseline_shard(w) if arm_seed(w.arm) == CONFIG.seed else [],
    output:
        scores=f"{OUT}/panels/draws/{{arm}}/{{model}}/epoch_{{epoch}}/part_{{shard}}.parquet",
    log:
        f"{OUT}/logs/{{arm}}_score_{{model}}_{{epoch}}_{{shard}}.log",
    wildcard_constraints:
        arm=r"seed_\d+",
    params:
        **score_step(lambda w: score_settings(w) | {"is_panel": True}),


rule tabulate_robustness:
    input:
        scores=DRAW_SHARDS,
        panel=f"{OUT}/panels/draws.jsonl",
        templates=f"{OUT}/templates.jsonl",
    output:
        table=reported_table("robustness"),
        printed=table_files("robustness", forms=PRINTED),
    log:
        f"{OUT}/logs/tabulate_robustness.log",
    conda:
        "../../../envs/analysis.yaml"
    threads: 4
    resources:
        mem_mb=growing(8000),
        runtime=growing(180),
    params:
        **step(
            "studies.first_names.robustness.estimates:tabulate_robustness",
            {"seeds": SEEDS, "share": CONFIG.scoring.share, "seed": CONFIG.seed},
        ),
    shell:
        "{params.command} --log {log:q}"
