"""Write the role tagger's F1."""

from pathlib import Path

from namesake.seeding import subset
from namesake.storage.formats import write_document
from namesake.storage.manifest import data_file, verify
from namesake.studies.conjnli.roles.corpus import read_corpus
from namesake.studies.conjnli.roles.evaluation import held_out, score_tagger
from namesake.studies.conjnli.roles.tagger import load_tagger


def run(
    *, tagger: Path, train: Path, test: Path, summary: Path, seed: int, limit: int | None = None
) -> None:
    record = verify(tagger, "checkpoint")
    every = read_corpus(data_file(test))
    unseen = held_out(every, read_corpus(data_file(train)), test)
    scores = score_tagger(load_tagger(tagger), subset(unseen, limit, seed, "roles_test"), seed)
    sizes = {
        "training_sentences": record["sentences"],
        "also_in_training": len(every) - len(unseen),
    }
    write_document(summary, "tagger-summary", scores | sizes)
