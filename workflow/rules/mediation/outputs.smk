rule mediation_figure:
    input:
        summary=f"{CASE}/summary.json",
        tables=lambda w: [f"{CASE}/{table}.tsv" for table in TABLES_OF[w.figure]],
    output:
        pdf=f"{CASE}/figures/{{figure}}.pdf",
        png=report(
            f"{CASE}/figures/{{figure}}.png",
            caption="../../report/mediation_figure.rst",
            category="Figures",
            subcategory="{dataset}, {model}",
        ),
    log:
        f"{CASE_LOG}/figure_{{figure}}.log",
    wildcard_constraints:
        figure=one_of(TABLES_OF),
    conda:
        "../../../envs/analysis.yaml"
    threads: 1
    resources:
        mem_mb=growing(2000),
        runtime=growing(10),
    params:
        **step("studies.mediation.figures:draw_figure"),
    shell:
        "{params.command} --log {log:q}"


rule mediation_totals:
    input:
        summaries=case_files("summary.json"),
    output:
        tables=TOTALS,
    log:
        f"{OUT}/logs/total_effects.log",
    conda:
        "../../../envs/analysis.yaml"
    threads: 1
    resources:
        mem_mb=growing(2000),
        runtime=growing(10),
    params:
        **step("studies.mediation.report:write_totals"),
    shell:
        "{params.command} --log {log:q}"


rule mediation_provenance:
    input:
        downloads=DOWNLOADS,
        own_files=[file for dataset in MEDIATION.datasets for file in own_pairs(dataset)],
        snapshots=[snapshot(model) for name, model in PRETRAINED.items() if name not in ON_DEMAND],
        stages=[*case_files("summary.json"), *case_files("{}.tsv", case_tables)],
    output:
        record=report(
            f"{OUT}/provenance.json", caption="../../report/provenance.rst", category="Provenance"
        ),
    log:
        f"{OUT}/logs/provenance.log",
    conda:
        "../../../envs/analysis.yaml"
    threads: 1
    resources:
        mem_mb=growing(2000),
        runtime=growing(10),
    params:
        **provenance_step(),
    shell:
        "{params.command} --log {log:q}"


rule mediation_report:
    input:
        summaries=case_files("summary.json"),
        tables=case_files("{}.tsv", case_tables),
        figures=case_files("figures/{}.png", case_figures),
        provenance=f"{OUT}/provenance.json",
    output:
        page=report(f"{OUT}/report.html", caption="../../report/report.rst", category="Findings"),
    log:
        f"{OUT}/logs/report.log",
    conda:
        "../../../envs/analysis.yaml"
    threads: 1
    resources:
        mem_mb=growing(2000),
        runtime=growing(10),
    params:
        **step("studies.mediation.report:write_report"),
    shell:
        "{params.command} --log {log:q}"
