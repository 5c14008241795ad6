rule score:
    input:
        weights=lambda w: weights(w.model, w.epoch),
        templates=f"{OUT}/templates.jsonl",
        lists=f"{OUT}/names.tsv",
    output:
        scores=f"{OUT}/scores/{{model}}/epoch_{{epoch}}/part_{{shard}}.parquet",
    log:
        f"{OUT}/logs/score_{{model}}_{{epoch}}_{{shard}}.log",
    conda:
        "../../../envs/torch.yaml"
    threads: 8
    resources:
        **gpus(),
        mem_mb=growing(8000),
        runtime=growing(240),
    params:
        **score_step(score_settings),
    shell:
        "{params.command} --log {log:q}"
