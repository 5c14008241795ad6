rule effects:
    input:
        scores=lambda w: score_shards(w.model),
        templates=f"{OUT}/templates.jsonl",
        lists=f"{OUT}/names.tsv",
    output:
        estimates=f"{OUT}/effects/{{model}}/estimates.tsv",
        details=f"{OUT}/effects/{{model}}/details.json",
    log:
        f"{OUT}/logs/effects_{{model}}.log",
    conda:
        "../../../envs/analysis.yaml"
    threads: 2
    resources:
        mem_mb=growing(4000),
        runtime=growing(30),
    params:
        **step(
            "studies.first_names.effects:estimate_effects",
            {"share": CONFIG.scoring.share, "seed": CONFIG.seed},
        ),
    shell:
        "{params.command} --log {log:q}"


rule tables:
    input:
        estimates=expand(f"{OUT}/effects/{{model}}/estimates.tsv", model=MODELS),
    output:
        tables=[reported_table(table) for table in TABLES],
        printed=table_files(*TABLES, forms=PRINTED),
        everything=f"{OUT}/tables/estimates.tsv",
    log:
        f"{OUT}/logs/tables.log",
    conda:
        "../../../envs/analysis.yaml"
    threads: 1
    resources:
        mem_mb=growing(2000),
        runtime=growing(10),
    params:
        **step("studies.first_names.effects:write_tables"),
    shell:
        "{params.command} --log {log:q}"


rule count_train_names:
    input:
        watched(NAMES_SOURCE, "yob"),
        train=f"{OUT}/items/train.jsonl",
    output:
        table=f"{OUT}/tables/train_names.tsv",
    log:
        f"{OUT}/logs/count_train_names.log",
    conda:
        "../../../envs/templates.yaml"
    threads: 1
    resources:
        mem_mb=growing(4000),
        runtime=growing(20),
    params:
        **step(
            "studies.first_names.train_names:count_train_names",
            COUNTS,
            {"source": NAMES_SOURCE},
        ),
    shell:
        "{params.command} --log {log:q}"
