"""The fastcoref resolver: pronouns belong to whoever shares their cluster."""

from collections.abc import Sequence
from itertools import accumulate
from typing import Any

from namesake.errors import NamesakeError
from namesake.templates.english.grammar import GENDER_OF
from namesake.templates.english.words import TOKEN, Word
from namesake.templates.plain_text.scene import Owners, Referent, Scene, Unnamed

Span = tuple[int, int]
Cluster = Sequence[Span | None]  # fastcoref gives None for a span that it cannot place


def resolve_by_fastcoref(scenes: Sequence[Scene], model: str) -> list[Owners]:
    clusters = _predict(model, [joined_text(scene) for scene in scenes]) if scenes else []
    return [owners_from_clusters(*pair) for pair in zip(scenes, clusters, strict=True)]


def joined_text(scene: Scene) -> str:
    return " ".join(_sentences(scene))


def owners_from_clusters(scene: Scene, clusters: Sequence[Cluster]) -> Owners:
    """Read clusters of character spans in `joined_text(scene)`."""
    offsets = [0, *accumulate(len(text) + 1 for text in _sentences(scene))]
    anyone: set[Referent] = {*scene.people, Unnamed("")}
    found: Owners = {}
    for cluster in clusters:
        mentions = [
            [word for word in scene.words if span[0] <= offsets[word.field] + word.start < span[1]]
            for span in cluster
            if span is not None
        ]
        pronouns = [words[0] for words in mentions if _is_pronoun(words)]
        members = {
            _referent(scene, words) for words in mentions if words and not _is_pronoun(words)
        }
        named = {member for member in members if not isinstance(member, Unnamed)}
        # A cluster of a name and a description ("the new nurse") is that person's.
        for pronoun in pronouns:
            found.setdefault(pronoun, set()).update(named or members or anyone)
    return {pronoun: found.get(pronoun, anyone) for pronoun in scene.pronouns}


def _sentences(scene: Scene) -> list[str]:
    return [
        text if not text or text.rstrip().endswith((".", "?", "!")) else text + "."
        for text in scene.item.texts
    ]


def _is_pronoun(words: list[Word]) -> bool:
    return len(words) == 1 and words[0].low in GENDER_OF


def _referent(scene: Scene, words: list[Word]) -> Referent:
    """Return whom a span names: Sam for "her friend Sam", not for "Sam's dog" or "Sam and Jo"."""
    names = [word for word in words if word in scene.named]
    if len(names) == 1:
        person = scene.named[names[0]]
        position = words.index(names[0])
        alone = all(w.low in person.surnames or not w.is_word for w in words[position + 1 :])
        if alone and not any(word.low in ("and", "or", "of") for word in words[:position]):
            return person
    return Unnamed(" ".join(word.low for word in words))


def _load(model: str) -> Any:
    try:
        from fastcoref import FCoref
        from fastcoref.coref_models.modeling_fcoref import FCorefModel
    except ImportError as error:
        raise NamesakeError(
            f"The fastcoref resolver cannot be imported ({error}); install namesake[coref]."
        ) from error
    # transformers 5 expects this mapping, which fastcoref's constructor does not make.
    if not hasattr(FCorefModel, "all_tied_weights_keys"):
        FCorefModel.all_tied_weights_keys = {}
    try:
        # Unless it is given a pipeline, it would download a spaCy model.
        return FCoref(model, nlp=_spacy_english(), enable_progress_bar=False)
    except (OSError, ValueError, AttributeError, RuntimeError) as error:
        cause = " ".join(str(error).split())
        raise NamesakeError(
            f"The coreference model {model} cannot be loaded: {cause} "
            "Name a fastcoref checkpoint on the hub or in a local folder."
        ) from error


def _spacy_english() -> Any:
    """Return spaCy's blank English, set to split words where `split_words` does."""
    import spacy
    from spacy.tokens import Doc

    nlp = spacy.blank("en")
    nlp.tokenizer = lambda text: Doc(
        nlp.vocab, *spacy.util.get_words_and_spaces(TOKEN.findall(text), text)
    )
    return nlp


def _predict(model: str, texts: list[str]) -> list[list[Cluster]]:
    from namesake.downloads.pretrained import quiet_libraries, without_hub_kernels

    with quiet_libraries(), without_hub_kernels():
        return _clusters(_load(model), texts)


def _clusters(resolver: Any, texts: list[str]) -> list[list[Cluster]]:
    import datasets  # type: ignore[import-untyped]

    had_bars = datasets.is_progress_bar_enabled()
    datasets.disable_progress_bars()
    try:
        results = {result.text_idx: result for result in resolver.predict(texts)}
    finally:
        if had_bars:
            datasets.enable_progress_bars()
    # fastcoref passes over a text that is longer than its model allows.
    return [
        results[index].get_clusters(as_strings=False) if index in results else []
        for index in range(len(texts))
    ]
