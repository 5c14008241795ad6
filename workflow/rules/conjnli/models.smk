# One job an epoch: Snakemake deletes a failed job's outputs, and finished epochs must survive.
rule nli_train:
    input:
        start=lambda w: weights_before(w.model, w.epoch),
        optimizer_in=lambda w: optimizer_before(w.model, w.epoch),
        mnli=pair_file("mnli_train"),
        mnli_features=lambda w: role_features(w.model, "mnli_train"),
        adversarial=lambda w: if_adversarial(w.model, pair_file("adversarial")),
        adversarial_features=lambda w: if_adversarial(
            w.model, role_features(w.model, "adversarial")
        ),
    output:
        checkpoint=directory(f"{OUT}/checkpoints/{{model}}/epoch_{{epoch}}"),
        optimizer_out=temp(directory(f"{OUT}/optimizer/{{model}}/epoch_{{epoch}}")),
    log:
        f"{OUT}/logs/train_{{model}}_{{epoch}}.log",
    wildcard_constraints:
        model=one_of(RECIPES),
    priority: TRAINING_PRIORITY
    conda:
        "../../../envs/torch.yaml"
    threads: 8
    resources:
        **gpus(NLI.processes),
        mem_mb=growing(12000 * NLI.processes),
        runtime=growing(240),
        processes=NLI.processes,
        nodes=1,
    params:
        **step(
            "studies.conjnli.training:train_classifier",
            lambda w: epoch_settings(w.model, w.epoch),
            version="nli_train",
        ),
    shell:
        "{params.command} --log {log:q}"


# A job for each set, so that a model's summary needs ConjNLI dev alone.
rule nli_predict:
    input:
        weights=lambda w: (snapshot(READY[w.model]) if w.model in READY else checkpoint_of(w.model)),
        pairs=[pair_file("{set}")],
    output:
        tables=[f"{OUT}/{{model}}/predictions/{{set}}.tsv"],
    log:
        f"{OUT}/logs/predict_{{model}}_{{set}}.log",
    wildcard_constraints:
        model=one_of([*READY, *(name for name in RECIPES if RECIPES[name].amount)]),
    conda:
        "../../../envs/torch.yaml"
    threads: 8
    resources:
        **gpus(),
        mem_mb=growing(8000),
        runtime=growing(60),
    params:
        **step(
            "studies.conjnli.prediction:write_predictions",
            lambda w: (
                {"kind": "snapshot", "labels": READY[w.model].labels}
                if w.model in READY
                else {"kind": "checkpoint"}
            ),
            version="nli_predict",
        ),
    shell:
        "{params.command} --log {log:q}"


use rule nli_predict as nli_predict_trained with:
    input:
        weights=lambda w: checkpoint_of(w.model),
        pairs=[pair_file(name) for name in ASKED],
        features=lambda w: [path for name in ASKED if (path := role_features(w.model, name))],
    output:
        tables=[f"{OUT}/{{model}}/predictions/{name}.tsv" for name in ASKED],
    log:
        f"{OUT}/logs/predict_{{model}}.log",
    wildcard_constraints:
        model=one_of([name for name in RECIPES if not RECIPES[name].amount]),


rule nli_summary:
    input:
        predictions=f"{OUT}/{{model}}/predictions/dev.tsv",
    output:
        summary=f"{OUT}/{{model}}/summary.json",
    log:
        f"{OUT}/logs/summary_{{model}}.log",
    conda:
        "../../../envs/analysis.yaml"
    threads: 1
    resources:
        mem_mb=growing(2000),
        runtime=growing(10),
    params:
        **step("studies.conjnli.accuracy:write_summary", lambda w: {"model": w.model}),
    shell:
        "{params.command} --log {log:q}"


rule nli_submission:
    input:
        predictions=f"{OUT}/{{model}}/predictions/test.tsv",
    output:
        labels=f"{OUT}/{{model}}/test_predictions.txt",
    log:
        f"{OUT}/logs/submission_{{model}}.log",
    conda:
        "../../../envs/analysis.yaml"
    threads: 1
    resources:
        mem_mb=growing(2000),
        runtime=growing(10),
    params:
        **step("studies.conjnli.accuracy:write_submission"),
    shell:
        "{params.command} --log {log:q}"
