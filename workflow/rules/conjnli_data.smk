rule nli_pairs:
    input:
        source=lambda w: source_of(w.set),
    output:
        pairs=pair_file("{set}"),
    log:
        f"{OUT}/logs/pairs_{{set}}.log",
    conda:
        "../../envs/data.yaml"
    threads: 1
    resources:
        mem_mb=growing(2000),
        runtime=growing(10),
    params:
        **step(
            "nli_pairs",
            lambda w: {
                "name": w.set,
                "origin": getattr(NLI.data, w.set).origin,
                "limit": getattr(NLI.data, w.set).limit,
                "seed": CONFIG.seed,
            },
        ),
    shell:
        "{params.command} --log {log:q}"
