import dataclasses
import threading

import numpy as np
import pandas as pd
import pytest
import tiny

from namesake.audit.design.design import Design
from namesake.audit.outcomes import read_grid
from namesake.audit.scoring.driver import read_known, score_chunks
from namesake.audit.store.scores import ScoringRun, read_scores, write_scores
from namesake.errors import InputError
from namesake.models.local.scorer import Scorer
from namesake.models.protocol import Traits
from namesake.settings import ScorerSettings
from namesake.stats.measures import MISSING

RUN = ScoringRun(model="m")
NAMES = pd.DataFrame(
    {"name": ["Mary", "Nan", "Nan", "Bartholomew"], "sex": list("FFMM"), "group": ""}
)


@pytest.fixture(scope="module")
def scorer(tmp_path_factory):
    return Scorer.load(tiny.save_model(tmp_path_factory.mktemp("gpt2"), "gpt2"), ScorerSettings())


def store(path, scorer, design, indices):
    parts = score_chunks(scorer, design, RUN, [[i] for i in indices])
    write_scores(path, parts, RUN.changed(**scorer.traits._asdict()))
    return path


def test_rows_hold_each_cell_once_with_its_own_scores(tmp_path, scorer):
    design = Design(tiny.templates(2), NAMES)
    rows = pd.read_parquet(store(tmp_path / "s.parquet", scorer, design, range(2)))
    assert len(rows) == len(rows.drop_duplicates(["template", "name", "pronouns"])) == 2 * 3 * 2
    for row in rows.itertuples():
        item = design.templates[int(row.template)].fill(row.name, row.pronouns)
        assert row.scores == pytest.approx(scorer.score(scorer.encoder.encode([item]))[0], abs=1e-4)
        assert (row.prediction, row.label) == (np.argmax(row.scores), item.label)


def test_another_characters_name_is_left_out_and_counted(tmp_path, scorer):
    design = Design(tiny.templates(2, other_names=("mary",)), NAMES)
    grid = read_grid(design, [store(tmp_path / "s.parquet", scorer, design, range(2))])
    assert (grid.predictions["she"] == MISSING).tolist() == [[True, False, False, False]] * 2
    assert design.clash_count() == 4


def test_a_template_too_long_for_one_name_is_left_out_for_all(scorer):
    design = Design(tiny.templates(1), NAMES)
    fits = scorer.encoder.length(scorer.encoder.encode([design.templates[0].fill("Nan", "he")])[0])
    short = Scorer(scorer.model, dataclasses.replace(scorer.encoder, max_length=fits + 1))
    (scored,) = score_chunks(short, design, RUN, [[0]])
    assert len(scored.rows) == 0
    assert scored.too_long["0"] > fits + 1


@pytest.mark.parametrize("indices", [[0], [0, 1, 1], [0, 0]])
def test_missing_or_repeated_scores_are_refused(tmp_path, scorer, indices):
    design = Design(tiny.templates(2), NAMES)
    with pytest.raises(InputError, match="not the design's 12 cells"):
        read_grid(design, [store(tmp_path / "s.parquet", scorer, design, indices)])


@pytest.mark.parametrize("damage", [lambda b: b[:-40], lambda b: b[:30] + b"\xff\xff" + b[32:]])
def test_a_damaged_file_is_named(tmp_path, scorer, damage):
    path = store(tmp_path / "s.parquet", scorer, Design(tiny.templates(2), NAMES), range(2))
    path.write_bytes(damage(path.read_bytes()))
    with pytest.raises(InputError, match=r"s\.parquet: is damaged"):
        read_scores(path)


def test_with_own_pronouns_a_name_meets_only_those_of_its_sex(tmp_path, scorer):
    design = Design(tiny.templates(2), NAMES, own_pronouns=True)
    cells = [("Mary", "she"), ("Nan", "she"), ("Nan", "he"), ("Bartholomew", "he")]
    assert design.cells(0) == cells
    path = store(tmp_path / "s.parquet", scorer, design, range(2))
    assert (read_grid(design, [path]).under(["own"]) != MISSING).all()
    with pytest.raises(InputError, match="holds 8 scores, not the design's 12"):
        read_grid(Design(tiny.templates(2), NAMES), [path])


def test_known_scores_are_taken_over_and_the_others_computed(tmp_path, scorer):
    some, design = Design(tiny.templates(2), NAMES[1:2]), Design(tiny.templates(2), NAMES)
    known = read_known(store(tmp_path / "s.parquet", scorer, some, range(2)))
    marked = {key: scores + 100 for key, scores in known.items()}
    plain, mixed = (
        next(score_chunks(scorer, design, RUN, [range(2)], known=each)).rows.to_pandas()
        for each in (None, marked)
    )
    gaps = np.stack(mixed["scores"]) - np.stack(plain["scores"])
    np.testing.assert_allclose(gaps.T, [100 * (plain["name"] == "Nan")] * 3, atol=1e-3)


def test_off_the_cpu_the_next_chunk_is_prepared_while_this_one_is_scored():
    begun = [threading.Event() for _ in range(3)]

    class Elsewhere:
        traits = Traits("likelihood", 100, "cuda")

        def prepare(self, items):
            begun[int(items[0].id)].set()
            return [int(item.id) for item in items]

        def score(self, prompts, advance):
            assert all(event.wait(60) for event in begun[: prompts[0] + 2])
            return [np.array([each, 0.0, 0.0]) for each in prompts]

    parts = score_chunks(Elsewhere(), Design(tiny.templates(3), NAMES), RUN, [[0], [1], [2]])
    assert [part.rows["scores"][0][0].as_py() for part in parts] == [0, 1, 2]
