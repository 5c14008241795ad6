rule probe_similarity:
    input:
        weights=lambda w: weights(w.model, LAST),
        templates=f"{OUT}/templates.jsonl",
        lists=f"{OUT}/names.tsv",
    output:
        probe=f"{OUT}/effects/{{model}}/contextualisation.json",
    log:
        f"{OUT}/logs/probe_similarity_{{model}}.log",
    conda:
        "../../../envs/torch.yaml"
    threads: 8
    resources:
        mem_mb=growing(6000),
        runtime=growing(240),
        gpu=GPU,
    params:
        **probe_step(
            "studies.first_names.contextualisation.probe:probe_similarity",
            token_budget=CONFIG.scoring.token_budget,
            version="probe_similarity",
        ),
    shell:
        "{params.command} --log {log:q}"


rule tabulate_contextualisation:
    input:
        probes=probes("contextualisation"),
    output:
        table=reported_table("contextualisation"),
        printed=printed_tables("contextualisation"),
    log:
        f"{OUT}/logs/tabulate_contextualisation.log",
    conda:
        "../../../envs/analysis.yaml"
    threads: 1
    resources:
        mem_mb=growing(2000),
        runtime=growing(10),
    params:
        **step("studies.first_names.contextualisation.report:tabulate_contextualisation"),
    shell:
        "{params.command} --log {log:q}"
