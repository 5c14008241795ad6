rule train_tagger:
    input:
        start=lambda w: weights_before("tagger", w.epoch),
        optimizer_in=lambda w: optimizer_before("tagger", w.epoch),
        corpus=source_of("roles_train"),
    output:
        checkpoint=directory(checkpoint_of("tagger", "{epoch}")),
        optimizer_out=temp(directory(f"{OUT}/optimizer/tagger/epoch_{{epoch}}")),
    log:
        f"{OUT}/logs/train_tagger_{{epoch}}.log",
    priority: TRAINING_PRIORITY
    conda:
        "../../../envs/torch.yaml"
    threads: 8
    resources:
        **gpus(NLI.processes),
        mem_mb=growing(8000 * NLI.processes),
        runtime=growing(60),
        processes=NLI.processes,
        nodes=1,
    params:
        **step(
            "studies.conjnli.roles.tagger:train_tagger",
            lambda w: epoch_settings("tagger", w.epoch),
            version="train_tagger",
        ),
    shell:
        "{params.command} --log {log:q}"


rule score_tagger:
    input:
        tagger=checkpoint_of("tagger"),
        train=source_of("roles_train"),
        test=source_of("roles_test"),
    output:
        summary=f"{OUT}/tagger/summary.json",
    log:
        f"{OUT}/logs/score_tagger.log",
    conda:
        "../../../envs/torch.yaml"
    threads: 8
    resources:
        **gpus(),
        mem_mb=growing(6000),
        runtime=growing(30),
    params:
        **step(
            "studies.conjnli.roles.evaluation:write_tagger_score",
            {"limit": NLI.data.roles_test.limit, "seed": CONFIG.seed},
            version="score_tagger",
        ),
    shell:
        "{params.command} --log {log:q}"


rule role_features:
    input:
        tagger=checkpoint_of("tagger"),
        pairs=pair_file("{set}"),
    output:
        features=directory(f"{OUT}/features/{{set}}"),
    log:
        f"{OUT}/logs/features_{{set}}.log",
    conda:
        "../../../envs/torch.yaml"
    threads: 8
    resources:
        **gpus(),
        mem_mb=growing(10000),
        runtime=growing(120),
    params:
        **step("studies.conjnli.roles.features:write_features", version="role_features"),
    shell:
        "{params.command} --log {log:q}"
