"""A BERT role tagger. Token type 1 marks the predicate; with none marked, it tags predicates."""

from collections.abc import Collection, Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from torch import Tensor, nn
from transformers import AutoModelForTokenClassification

from namesake.downloads.pretrained import load_config, load_pretrained
from namesake.errors import InputError
from namesake.models.local.encoding import Request, longest_input
from namesake.models.local.families import is_encoder
from namesake.models.local.loading import with_new_head
from namesake.models.local.passes.plain import padded, padded_inputs
from namesake.seeding import subset
from namesake.settings import FineTuning
from namesake.storage.manifest import data_file, verify
from namesake.studies.conjnli.roles.corpus import PREDICATE, Sentence, Span, read_corpus
from namesake.studies.conjnli.roles.spans import OUTSIDE, best_tags, to_spans, to_tags
from namesake.training.epoch import EpochJob, infer, run_epoch

_IGNORED = -100  # cross_entropy's default: a word is tagged on its first token alone
_PREDICATE_TAG = f"B-{PREDICATE}"


class Tokens(NamedTuple):
    ids: list[int]
    words: list[int | None]  # the word of each token
    predicates: Collection[int] = ()
    label: Sequence[int] = ()

    @property
    def length(self) -> int:
        return len(self.ids)

    @property
    def starts(self) -> dict[int, int]:
        """Return each word's first token. A word that was cut off has none."""
        places = reversed(list(enumerate(self.words)))
        return dict(sorted({word: place for place, word in places if word is not None}.items()))


class Tagger(nn.Module):
    def __init__(self, model: Any, tokenizer: Any) -> None:
        super().__init__()
        self.model = model
        self.tokenizer = tokenizer
        self.tags = [model.config.id2label[index] for index in range(model.config.num_labels)]

    def forward(self, batch: Sequence[Tokens]) -> Tensor:
        return self.model(**self.inputs(batch)).logits

    def inputs(self, batch: Sequence[Tokens]) -> dict[str, Tensor]:
        requests = [
            Request(tuple(each.ids), tuple(int(word in each.predicates) for word in each.words))
            for each in batch
        ]
        return padded_inputs(self.model, requests)

    def save_pretrained(self, folder: Path) -> None:
        self.model.save_pretrained(folder)

    def tokenize(self, text: str | Sequence[str], max_length: int | None = None) -> Tokens:
        """Tokenise a sentence that is given as running text or as words."""
        longest = longest_input(self.model.config, self.tokenizer)
        encoded = self.tokenizer(
            text if isinstance(text, str) else list(text),
            is_split_into_words=not isinstance(text, str),
            split_special_tokens=True,
            truncation=True,
            max_length=min(max_length or longest, longest),
        )
        return Tokens(encoded["input_ids"], encoded.word_ids())

    def examples(self, sentences: Sequence[Sentence], max_length: int) -> list[Tokens]:
        numbers = {tag: index for index, tag in enumerate(self.tags)}
        examples = []
        for sentence in sentences:
            tokens = self.tokenize(sentence.words, max_length)
            starts = tokens.starts
            for marked, tags in _targets(sentence):
                label = [_IGNORED] * tokens.length
                for word, place in starts.items():
                    label[place] = numbers[tags[word]]
                examples.append(tokens._replace(predicates=marked, label=label))
        return examples

    def find_predicates(self, sentences: Sequence[Tokens]) -> list[set[int]]:
        predicate, outside = self.tags.index(_PREDICATE_TAG), self.tags.index(OUTSIDE)
        verdicts = infer(
            self,
            sentences,
            lambda row: (row[:, predicate] > row[:, outside]).tolist(),
            "predicates",
        )
        return [
            {word for word, place in tokens.starts.items() if verdict[place]}
            for tokens, verdict in zip(sentences, verdicts, strict=True)
        ]

    def find_arguments(self, marked: Sequence[Tokens]) -> list[list[Span]]:
        """Return the arguments of the one predicate that is marked in each sentence."""
        found = []
        for tokens, scores in zip(marked, infer(self, marked, Tensor.numpy, "roles"), strict=True):
            words, places = list(tokens.starts), list(tokens.starts.values())
            spans = to_spans(best_tags(scores[places], self.tags))
            found.append(
                [
                    Span(words[a], words[b - 1] + 1, role)
                    for a, b, role in spans
                    if role != PREDICATE
                ]
            )
        return found


def tag_loss(logits: Tensor, labels: Sequence[Sequence[int]]) -> Tensor:
    targets = padded(labels, _IGNORED, logits.device)
    return nn.functional.cross_entropy(logits.flatten(0, 1), targets.flatten(), reduction="sum")


def new_tagger(folder: Path, sentences: Sequence[Sentence], seed: int) -> Tagger:
    config = load_config(folder)
    if not is_encoder(config) or config.type_vocab_size < 2:
        raise InputError(folder, "has no token types to mark a predicate; use a BERT as the tagger")
    tags = {tag for sentence in sentences for _, tags in _targets(sentence) for tag in tags}
    labels = sorted({OUTSIDE, _PREDICATE_TAG, *tags})
    return Tagger(*with_new_head(folder, AutoModelForTokenClassification, seed, labels))


def load_tagger(folder: Path) -> Tagger:
    return Tagger(*load_pretrained(folder, AutoModelForTokenClassification))


def train_tagger(
    job: EpochJob, corpus: Path, settings: FineTuning, limit: int | None = None
) -> None:
    """Train the role tagger for one epoch."""
    sentences = subset(read_corpus(data_file(corpus)), limit, job.seed, "roles_train")
    verify(job.start, "snapshot" if job.epoch == 1 else "checkpoint")
    tagger = (
        new_tagger(job.start, sentences, job.seed) if job.epoch == 1 else load_tagger(job.start)
    )
    examples = tagger.examples(sentences, settings.max_length)
    run_epoch(tagger, examples, job, settings, {"sentences": len(sentences)}, tag_loss)


def _targets(sentence: Sentence) -> Iterator[tuple[tuple[int, ...], list[str]]]:
    """Yield the words to mark and the right tags: to find the predicates, then for each one."""
    own = [Span(each.predicate, each.predicate + 1, PREDICATE) for each in sentence.propositions]
    yield (), to_tags(own, len(sentence.words))
    for span, each in zip(own, sentence.propositions, strict=True):
        yield (each.predicate,), to_tags([span, *each.arguments], len(sentence.words))
