"""The effects at every checkpoint, and the paper's tables of them."""

from pathlib import Path

import pandas as pd

from namesake.audit.estimates.changes import spread_changes
from namesake.audit.estimates.effects import SPREAD, TEXT_COLUMNS, effects_table
from namesake.audit.estimates.estimate import Estimates
from namesake.audit.estimates.estimator import Estimator
from namesake.audit.estimates.flags import find_flags
from namesake.audit.outcomes import by_checkpoint, read_grid
from namesake.audit.report.details import describe
from namesake.audit.report.tables import contrast_table, effect_tables
from namesake.audit.store.scores import read_run
from namesake.audit.verdict.sufficiency import insufficiencies
from namesake.reporting.numbers import number, p_value
from namesake.reporting.tables import Table, lay_out, write_table
from namesake.stats.classical import holm, spearman
from namesake.storage.formats import write_document
from namesake.storage.tsv import read_tsv, write_tsv
from namesake.studies.first_names.design import ListsDesign


def correlations(estimates: pd.DataFrame) -> pd.DataFrame:
    """Return each direct effect's correlation with dev accuracy over a trained model's epochs."""
    accuracy = estimates.query("measure == 'dev_accuracy'").set_index(["model", "epoch"])[
        "estimate"
    ]
    direct = estimates.query("kind == 'direct' and stage != 'zero-shot' and measure != 'spread'")
    rows = []
    for key, series in direct.groupby(["model", "measure", "subject"], sort=False):
        x = accuracy[key[0]][series["epoch"]].to_numpy()
        rows.append((*key, len(series), *spearman(x, series["estimate"].to_numpy())))
    table = pd.DataFrame(rows, columns=["model", "measure", "contrast", "checkpoints", "rho", "p"])
    return table.assign(p_holm=holm(table["p"]))


def all_tables(estimates: pd.DataFrame) -> dict[str, Table]:
    log_odds = contrast_table(
        "Gap in log-odds",
        "A → B is A's mean log-odds of the right answer minus B's.",
        estimates,
        ("gap", "log_odds"),
    )
    spread_change = contrast_table(
        "How fine-tuning changes the effect on spread",
        "The direct effect on spread after the last epoch, minus that at epoch 0.",
        estimates,
        ("fine_tuning", SPREAD),
    )
    own = {"spread_change": spread_change, "log_odds": log_odds}
    return effect_tables(estimates) | own | {"correlation": correlation_table(estimates)}


def correlation_table(estimates: pd.DataFrame) -> Table:
    return lay_out(
        "Correlation of dev accuracy and effect over epochs",
        "Spearman's rho over a model's checkpoints. Its p-value is for comparison with the paper "
        "only: it takes the epochs of one run as exchangeable, which they are not, and is too "
        "small. n/a stands for fewer than three checkpoints, or for values that do not vary.",
        correlations(estimates).sort_values("measure", ascending=False, kind="stable"),
        "contrast",
        lambda row: [row.model, row.measure],
        lambda row: [number(row.rho, "+.3f"), f"p {p_value(row.p)}"],
    )


def estimate_effects(
    scores: list[Path], stored: ListsDesign, estimates: Path, details: Path
) -> None:
    """Estimate every effect for each checkpoint of one model."""
    design, tables, untrained = stored.load(), [], None
    for _, paths in sorted(by_checkpoint(scores).items()):
        estimator, run = Estimator(read_grid(design, paths)), read_run(paths[0])
        tables.append(estimator.table(run))
        untrained = untrained or estimator
    last = Estimates(estimator.grid, run, estimator, tables[-1], find_flags(estimator.grid))
    if untrained and run.epoch:
        rows = [row | {"kind": "fine_tuning"} for row in spread_changes(untrained, estimator)]
        tables.append(effects_table(rows, run.model, run.epoch, run.stage))
    write_tsv(estimates, pd.concat(tables))
    objections = [each.as_record() for each in insufficiencies(last)]
    write_document(details, "details", describe(last).model_dump() | {"objections": objections})


def write_tables(
    *, estimates: list[Path], everything: Path, tables: list[Path], printed: list[Path]
) -> None:
    """Join the models' estimates, and write the paper's tables."""
    joined = pd.concat([read_tsv(path, TEXT_COLUMNS) for path in estimates], ignore_index=True)
    laid_out = all_tables(joined)
    write_tsv(everything, joined)
    for path in (*tables, *printed):
        write_table(laid_out[path.stem], path)
