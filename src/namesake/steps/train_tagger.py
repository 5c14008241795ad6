"""One epoch of the role tagger."""

from pathlib import Path

from namesake.nli.settings import FineTuning
from namesake.seeding import subset
from namesake.storage.manifest import data_file, verify
from namesake.studies.conjnli.roles.corpus import read_corpus
from namesake.studies.conjnli.roles.tagger import load_tagger, new_tagger, tag_loss
from namesake.training.epoch import EpochFiles, run_epoch


def run(
    *,
    start: Path,
    corpus: Path,
    checkpoint: Path,
    optimizer_out: Path,
    settings: FineTuning,
    seed: int,
    epoch: int,
    limit: int | None = None,
    optimizer_in: Path | None = None,
) -> None:
    sentences = subset(read_corpus(data_file(corpus)), limit, seed, "roles_train")
    verify(start, "snapshot" if epoch == 1 else "checkpoint")
    tagger = new_tagger(start, sentences, seed) if epoch == 1 else load_tagger(start)
    examples = tagger.examples(sentences, settings.max_length)
    files = EpochFiles(start, checkpoint, optimizer_in, optimizer_out)
    run_epoch(
        tagger, examples, files, settings, seed, epoch, {"sentences": len(sentences)}, tag_loss
    )
