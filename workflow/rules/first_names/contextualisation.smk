use rule probe_location as probe_similarity with:
    output:
        probe=f"{OUT}/effects/{{model}}/contextualisation.json",
    log:
        f"{OUT}/logs/probe_similarity_{{model}}.log",
    params:
        **probe_step(
            "studies.first_names.contextualisation.probe:probe_similarity",
            token_budget=CONFIG.scoring.token_budget,
            version="probe_similarity",
            **{f"{key}_limit": limit for key, limit in CONFIG.contextualisation if limit},
        ),


use rule tabulate_location as tabulate_contextualisation with:
    input:
        probes=probe_files("contextualisation"),
    output:
        table=reported_table("contextualisation"),
        printed=table_files("contextualisation", forms=PRINTED),
    log:
        f"{OUT}/logs/tabulate_contextualisation.log",
    params:
        **step("studies.first_names.contextualisation.report:tabulate_contextualisation"),
