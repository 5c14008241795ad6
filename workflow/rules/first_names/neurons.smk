use rule probe_location as probe_neurons with:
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


use rule tabulate_location as tabulate_neurons with:
    input:
        probes=probe_files("neurons"),
    output:
        table=reported_table("neurons"),
        printed=table_files("neurons", forms=PRINTED),
        page=f"{OUT}/figures/neurons.html",
    log:
        f"{OUT}/logs/tabulate_neurons.log",
    params:
        **step("studies.first_names.neurons.report:tabulate_neurons"),
