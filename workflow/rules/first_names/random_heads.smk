use rule probe_location as probe_heads with:
    input:
        weights=lambda w: weights(w.model, 0),
        pretrained=lambda w: snapshot(CONFIG.model(w.model)),
        templates=f"{OUT}/templates.jsonl",
        lists=f"{OUT}/names.tsv",
    output:
        probe=f"{OUT}/effects/{{model}}/random_heads.json",
    log:
        f"{OUT}/logs/probe_heads_{{model}}.log",
    params:
        **step(
            "studies.first_names.random_heads.probe:probe_heads",
            lambda w: {
                "model": w.model,
                "count": CONFIG.random_heads.count,
                "seed": CONFIG.seed,
                **CONFIG.scoring.model_dump(include={"share", "token_budget"}),
            },
            version="probe_heads",
        ),


use rule tabulate_location as tabulate_random_heads with:
    input:
        probes=probe_files("random_heads"),
        templates=f"{OUT}/templates.jsonl",
        lists=f"{OUT}/names.tsv",
    output:
        table=reported_table("random_heads"),
        printed=table_files("random_heads", forms=PRINTED),
    log:
        f"{OUT}/logs/tabulate_random_heads.log",
    resources:
        mem_mb=growing(4000),
        runtime=growing(60),
    params:
        **step(
            "studies.first_names.random_heads.estimates:tabulate_random_heads",
            {"share": CONFIG.scoring.share, "seed": CONFIG.seed},
        ),
