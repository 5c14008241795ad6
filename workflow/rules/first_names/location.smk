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


use rule tabulate_contextualisation as tabulate_location with:
    input:
        probes=probes("location"),
    output:
        table=reported_table("location"),
        printed=printed_tables("location"),
    log:
        f"{OUT}/logs/tabulate_location.log",
    params:
        **step("studies.first_names.location.estimates:tabulate_location"),
