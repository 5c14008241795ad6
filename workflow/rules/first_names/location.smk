rule probe_location:
    input:
        weights=lambda w: weights(w.model, LAST),
        templates=f"{OUT}/templates.jsonl",
        lists=f"{OUT}/names.tsv",
    output:
        probe=f"{OUT}/effects/{{model}}/location.json",
    log:
        f"{OUT}/logs/probe_location_{{model}}.log",
    conda:
        "../../../envs/torch.yaml"
    threads: 8
    resources:
        **gpus(),
        mem_mb=growing(6000),
        runtime=growing(240),
    params:
        **step(
            "studies.first_names.location.probe:probe_location",
            lambda w: {
                "model": w.model,
                "epoch": CONFIG.epochs(w.model)[-1],
                "seed": CONFIG.seed,
                "swaps": CONFIG.location.swaps,
                "token_budget": CONFIG.scoring.token_budget,
                **CONFIG.model(w.model).model_dump(include={"zero_shot", "chat"}),
            },
            version="probe_location",
        ),
    shell:
        "{params.command} --log {log:q}"


rule tabulate_location:
    input:
        probes=probe_files("location"),
        templates=f"{OUT}/templates.jsonl",
    output:
        table=reported_table("location"),
        printed=table_files("location", forms=PRINTED),
    log:
        f"{OUT}/logs/tabulate_location.log",
    conda:
        "../../../envs/analysis.yaml"
    threads: 1
    resources:
        mem_mb=growing(2000),
        runtime=growing(10),
    params:
        **step("studies.first_names.location.estimates:tabulate_location"),
    shell:
        "{params.command} --log {log:q}"
