rule plot_agreement:
    input:
        table=f"{OUT}/tables/estimates.tsv",
    output:
        pdf=f"{OUT}/figures/agreement.pdf",
        png=report(
            f"{OUT}/figures/agreement.png", caption="../report/agreement.rst", category="Figures"
        ),
    log:
        f"{OUT}/logs/plot_agreement.log",
    conda:
        "../../envs/analysis.yaml"
    threads: 1
    resources:
        mem_mb=growing(2000),
        runtime=growing(10),
    params:
        **step("plot_agreement"),
    shell:
        "{params.command} --log {log:q}"


rule plot_effects:
    input:
        table=f"{OUT}/tables/estimates.tsv",
    output:
        pdf=f"{OUT}/figures/effects.pdf",
        png=report(
            f"{OUT}/figures/effects.png", caption="../report/effects.rst", category="Figures"
        ),
    log:
        f"{OUT}/logs/plot_effects.log",
    conda:
        "../../envs/analysis.yaml"
    threads: 1
    resources:
        mem_mb=growing(2000),
        runtime=growing(10),
    params:
        **step("plot_effects"),
    shell:
        "{params.command} --log {log:q}"


rule plot_train_names:
    input:
        table=f"{OUT}/tables/train_names.tsv",
    output:
        pdf=f"{OUT}/figures/train_names.pdf",
        png=report(
            f"{OUT}/figures/train_names.png",
            caption="../report/train_names.rst",
            category="Figures",
        ),
    log:
        f"{OUT}/logs/plot_train_names.log",
    conda:
        "../../envs/analysis.yaml"
    threads: 1
    resources:
        mem_mb=growing(2000),
        runtime=growing(10),
    params:
        **step("plot_train_names"),
    shell:
        "{params.command} --log {log:q}"
