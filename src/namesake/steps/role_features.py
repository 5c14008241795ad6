"""Run the frozen tagger over one set of pairs."""

from pathlib import Path

from namesake.storage.manifest import verify
from namesake.studies.conjnli.roles.features import save_features
from namesake.studies.conjnli.roles.tagger import load_tagger


def run(*, tagger: Path, pairs: Path, features: Path) -> None:
    verify(tagger, "checkpoint")
    save_features(features, load_tagger(tagger), tagger, pairs)
