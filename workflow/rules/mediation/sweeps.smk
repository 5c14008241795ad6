rule mediation_pairs:
    input:
        files=lambda w: [*public_files(w.dataset), *own_pairs(w.dataset)],
    output:
        pairs=f"{OUT}/{{dataset}}/pairs.jsonl",
        dropped=f"{OUT}/{{dataset}}/dropped.tsv",
    log:
        f"{OUT}/logs/{{dataset}}/pairs.log",
    conda:
        "../../../envs/data.yaml"
    threads: 1
    resources:
        mem_mb=growing(2000),
        runtime=growing(10),
    params:
        **step(
            "studies.mediation.pairs:make_pairs",
            lambda w: {
                "dataset": w.dataset,
                "limit": MEDIATION.dataset(w.dataset).limit,
                "seed": CONFIG.seed,
            },
            version="mediation_pairs",
        ),
    shell:
        "{params.command} --log {log:q}"


rule mediation_responses:
    input:
        weights=mediation_weights,
        pairs=f"{OUT}/{{dataset}}/pairs.jsonl",
    output:
        responses=f"{CASE}/responses.json",
    log:
        f"{CASE_LOG}/responses.log",
    conda:
        "../../../envs/torch.yaml"
    threads: 8
    resources:
        **gpus(),
        mem_mb=growing(12000),
        runtime=growing(60),
    params:
        **step(
            "studies.mediation.responses:record_responses",
            lambda w: {"one_token": w.dataset == "professions", **seed_setting(w)},
            version="mediation_responses",
        ),
    shell:
        "{params.command} --log {log:q}"


rule mediation_total:
    input:
        pairs=f"{OUT}/{{dataset}}/pairs.jsonl",
        responses=f"{CASE}/responses.json",
    output:
        examples=f"{CASE}/examples.tsv",
        summary=f"{CASE}/summary.json",
    log:
        f"{CASE_LOG}/total.log",
    conda:
        "../../../envs/analysis.yaml"
    threads: 1
    resources:
        mem_mb=growing(2000),
        runtime=growing(10),
    params:
        **step(
            "studies.mediation.totals:estimate_total",
            lambda w: {
                "dataset": w.dataset,
                "model": w.model,
                "convention": MEDIATION.recipe(w.dataset).convention,
                "keep": MEDIATION.recipe(w.dataset).keep,
                "random_weights": MEDIATION.model(w.model).random_weights,
                "seed": CONFIG.seed,
            },
            version="mediation_total",
        ),
    shell:
        "{params.command} --log {log:q}"


# A job for each shard, and for each greedy step, so that a killed run loses little.
rule mediation_sweep:
    input:
        unpack(sweep_inputs),
        weights=mediation_weights,
        pairs=f"{OUT}/{{dataset}}/pairs.jsonl",
        examples=f"{CASE}/examples.tsv",
        summary=f"{CASE}/summary.json",
    output:
        sums=f"{CASE}/sweeps/{{sweep}}/part_{{shard}}.json",
    log:
        f"{CASE_LOG}/{{sweep}}_{{shard}}.log",
    wildcard_constraints:
        sweep=r"heads|layers|screen|neurons|top_heads|top_neurons|greedy-\d+",
    conda:
        "../../../envs/torch.yaml"
    threads: 8
    resources:
        **gpus(),
        mem_mb=growing(12000),
        runtime=growing(240),
    params:
        **step("studies.mediation.sweeps:sweep_shard", sweep_settings, version="mediation_sweep"),
    shell:
        "{params.command} --log {log:q}"


rule mediation_table:
    input:
        summary=f"{CASE}/summary.json",
        shards=table_shards,
    output:
        table=f"{CASE}/{{table}}.tsv",
    log:
        f"{CASE_LOG}/table_{{table}}.log",
    wildcard_constraints:
        table="heads|head_layers|head_selection|neurons|screening|neuron_selection|layers",
    conda:
        "../../../envs/analysis.yaml"
    threads: 1
    resources:
        mem_mb=growing(2000),
        runtime=growing(10),
    params:
        **step(
            "studies.mediation.tables:write_sweep_table",
            lambda w: (
                {"greedy_pool": MEDIATION.dataset(w.dataset).greedy_pool}
                if w.table == "head_selection"
                else {}
            ),
            version="mediation_table",
        ),
    shell:
        "{params.command} --log {log:q}"


rule mediation_attention:
    input:
        weights=mediation_weights,
        pairs=f"{OUT}/{{dataset}}/pairs.jsonl",
        examples=f"{CASE}/examples.tsv",
        summary=f"{CASE}/summary.json",
        heads=f"{CASE}/heads.tsv",
    output:
        table=f"{CASE}/attention.tsv",
    log:
        f"{CASE_LOG}/attention.log",
    conda:
        "../../../envs/torch.yaml"
    threads: 1
    resources:
        mem_mb=growing(12000),
        runtime=growing(10),
    params:
        **step(
            "studies.mediation.attention:record_attention",
            lambda w: {"example": MEDIATION.dataset(w.dataset).example, **seed_setting(w)},
            version="mediation_attention",
        ),
    shell:
        "{params.command} --log {log:q}"
