# What goes on inside each fine-tuned model, at its last checkpoint.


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
        "../../envs/torch.yaml"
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


use rule probe_similarity as probe_neurons with:
    output:
        probe=f"{OUT}/effects/{{model}}/neurons.json",
    log:
        f"{OUT}/logs/probe_neurons_{{model}}.log",
    params:
        **probe_step(
            "studies.first_names.neurons.probe:probe_neurons",
            **CONFIG.neurons.model_dump(),
            version="probe_neurons",
        ),


use rule probe_similarity as probe_location with:
    output:
        probe=f"{OUT}/effects/{{model}}/location.json",
    log:
        f"{OUT}/logs/probe_location_{{model}}.log",
    params:
        **probe_step(
            "studies.first_names.location.probe:probe_location",
            swaps=CONFIG.location.swaps,
            token_budget=CONFIG.scoring.token_budget,
            version="probe_location",
        ),


rule tabulate_contextualisation:
    input:
        probes=probes("contextualisation"),
    output:
        table=reported_table("contextualisation"),
        printed=printed_tables("contextualisation"),
    log:
        f"{OUT}/logs/tabulate_contextualisation.log",
    conda:
        "../../envs/analysis.yaml"
    threads: 1
    resources:
        mem_mb=growing(2000),
        runtime=growing(10),
    params:
        **step("studies.first_names.contextualisation.report:tabulate_contextualisation"),
    shell:
        "{params.command} --log {log:q}"


use rule tabulate_contextualisation as tabulate_neurons with:
    input:
        probes=probes("neurons"),
    output:
        table=reported_table("neurons"),
        printed=printed_tables("neurons"),
        page=f"{OUT}/figures/neurons.html",
    log:
        f"{OUT}/logs/tabulate_neurons.log",
    params:
        **step("studies.first_names.neurons.report:tabulate_neurons"),


use rule tabulate_contextualisation as tabulate_location with:
    input:
        probes=probes("location"),
    output:
        table=reported_table("location"),
        printed=printed_tables("location"),
    log:
        f"{OUT}/logs/tabulate_location.log",
    params:
        **step(
            "studies.first_names.location.estimates:tabulate_location",
            {"resamples": CONFIG.statistics.resamples, "seed": CONFIG.seed},
        ),
