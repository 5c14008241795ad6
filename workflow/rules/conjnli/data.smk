rule nli_pairs:
    input:
        source=lambda w: source_of(w.set),
    output:
        pairs=pair_file("{set}"),
    log:
        f"{OUT}/logs/pairs_{{set}}.log",
    conda:
        "../../../envs/data.yaml"
    threads: 1
    resources:
        mem_mb=growing(2000),
        runtime=growing(10),
    params:
        **step(
            "studies.conjnli.pairs:store_pairs",
            lambda w: {
                "name": w.set,
                "origin": getattr(NLI.data, w.set).origin,
                "limit": getattr(NLI.data, w.set).limit,
                "seed": CONFIG.seed,
            },
            version="nli_pairs",
        ),
    shell:
        "{params.command} --log {log:q}"


rule create_pairs:
    input:
        text=OWN_TEXT,
    output:
        table=f"{OUT}/pairs/generated.tsv",
        pairs=f"{OUT}/pairs/generated.jsonl",
        skipped=f"{OUT}/pairs/skipped.tsv",
    log:
        f"{OUT}/logs/create_pairs.log",
    conda:
        "../../../envs/parser.yaml"
    threads: 1
    resources:
        mem_mb=growing(4000),
        runtime=growing(60),
    params:
        **step(
            "studies.conjnli.creation.generate:create_pairs",
            {"settings": CREATION, "seed": CONFIG.seed},
            version="create_pairs",
        ),
    shell:
        "{params.command} --log {log:q}"


rule check_generator:
    input:
        published=download_of("adversarial"),
    output:
        tables=table_files("generator"),
    log:
        f"{OUT}/logs/check_generator.log",
    conda:
        "../../../envs/parser.yaml"
    threads: 1
    resources:
        mem_mb=growing(4000),
        runtime=growing(20),
    params:
        **step("studies.conjnli.creation.check:write_check", {"settings": CREATION}),
    shell:
        "{params.command} --log {log:q}"
