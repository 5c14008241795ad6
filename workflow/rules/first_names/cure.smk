use rule score as score_cure with:
    input:
        weights=lambda w: arm_weights("cure", w.model, int(w.epoch)),
        templates=f"{OUT}/templates.jsonl",
        lists=f"{OUT}/names.tsv",
    output:
        scores=f"{OUT}/arms/cure/scores/{{model}}/epoch_{{epoch}}/part_{{shard}}.parquet",
    log:
        f"{OUT}/logs/cure_score_{{model}}_{{epoch}}_{{shard}}.log",


rule score_dev:
    input:
        baseline=lambda w: weights(w.model, LAST),
        cure=lambda w: arm_weights("cure", w.model, LAST),
        dev=f"{OUT}/items/dev.jsonl",
    output:
        outcomes=f"{OUT}/arms/cure/dev/{{model}}.json",
    log:
        f"{OUT}/logs/score_dev_{{model}}.log",
    conda:
        "../../../envs/torch.yaml"
    threads: 8
    resources:
        **gpus(),
        mem_mb=growing(6000),
        runtime=growing(30),
    params:
        **step(
            "studies.first_names.cure.dev:score_dev",
            {"token_budget": CONFIG.scoring.token_budget},
            version="score_dev",
        ),
    shell:
        "{params.command} --log {log:q}"


rule tabulate_cure:
    input:
        baseline=last_epoch_shards("scores", CURED),
        cure=last_epoch_shards("arms/cure/scores", CURED),
        outcomes=expand(f"{OUT}/arms/cure/dev/{{model}}.json", model=CURED),
        templates=f"{OUT}/templates.jsonl",
        lists=f"{OUT}/names.tsv",
    output:
        table=reported_table("cure"),
        printed=table_files("cure", forms=PRINTED),
    log:
        f"{OUT}/logs/tabulate_cure.log",
    conda:
        "../../../envs/analysis.yaml"
    threads: 2
    resources:
        mem_mb=growing(4000),
        runtime=growing(60),
    params:
        **step(
            "studies.first_names.cure.estimates:tabulate_cure",
            {"share": CONFIG.scoring.share, "seed": CONFIG.seed},
        ),
    shell:
        "{params.command} --log {log:q}"
