"""Swap the person in a template, for a model that an audit has opened, and patch each layer."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from types import MappingProxyType
from typing import Any, NamedTuple

import numpy as np
from torch import Tensor

from namesake.errors import NamesakeError
from namesake.items.item import Item
from namesake.models.local.classifier import Classifier
from namesake.models.local.decoder_classifier import is_decoder
from namesake.models.local.encoding import Encoder, Request
from namesake.models.local.rankers.cross_encoder import CrossEncoder
from namesake.models.local.rankers.embedder import Embedder
from namesake.models.local.scorer import Scorer
from namesake.models.local.spellings import SpellingScorer, requests_of, sum_spellings
from namesake.models.protocol import TooLong
from namesake.patching.engine import Engine
from namesake.patching.forward.traces import Trace
from namesake.patching.mediators import Mediator, Patch
from namesake.patching.pairs import aligning, runs
from namesake.patching.pairs.aligning import REST, Stretch, Unpatchable, unmarked, with_marks
from namesake.patching.pairs.runs import CHANGED, ORIGINAL, Pair, Piece, Response, Row, Tokens
from namesake.templates.template import Columns, Pronouns, Template

# Two more spans: the token at which the model's answer is read, and the tokens of a choice.
READ, CONTINUATION = "read", "continuation"

Measure = Callable[[Tensor], Tensor]  # from an audit's scores, [runs, scores], to a number each


class Filling(NamedTuple):
    name: str
    pronouns: Pronouns
    columns: Columns = MappingProxyType({})


class _Reading(NamedTuple):
    """How the model reads one item."""

    requests: list[Request]
    texts: list[tuple[str, ...]]  # each request's texts, with marks around the slots
    scores: Measure = lambda outputs: outputs  # turns the requests' outputs into the audit's scores
    fixed: object = None  # another input to the scores, which must be the same for both people


class Swapper:
    def __init__(self, model: Scorer | Classifier | Embedder | CrossEncoder) -> None:
        if isinstance(model, CrossEncoder):
            raise NamesakeError("it is a cross-encoder with its own modules, prompt or template")
        self.model, forward = model, None
        if isinstance(model, Embedder):
            if model.is_sparse or model.is_routed or model.readers["document"].uses_template:
                raise NamesakeError(
                    "it is an embedder that is sparse, or has a router or a template"
                )
            network, forward = model.model.transformers_model, model.forward
            self.encoder = Encoder(model.model.tokenizer, "pair", model.traits.max_length)
        else:
            network, self.encoder = model.model, model.encoder
        if network.config.is_encoder_decoder:
            raise NamesakeError("it has both an encoder and a decoder")
        if not self.encoder.tokenizer.is_fast:
            raise NamesakeError("its tokeniser does not give character offsets")
        self.engine = Engine(network, forward=forward)
        self.causal = self.encoder.layout != "pair" or is_decoder(network.config)

    def pair(self, template: Template, people: Sequence[Filling], measure: Measure) -> Pair:
        """Return the template with each of two people. Its y is `measure` of the audit's scores."""
        try:
            one, other = (self._read(template, person) for person in people)
        except TooLong:
            raise Unpatchable("they are too long for the model") from None
        targets = [[each.targets for each in side.requests] for side in (one, other)]
        if targets[0] != targets[1] or one.fixed != other.fixed:
            raise Unpatchable("the person is in the query, or in a choice that the model writes")
        requests = zip(one.requests, other.requests, strict=True)
        texts = list(map(self._rows, requests, zip(one.texts, other.texts, strict=True)))
        rows, sequences = runs.join(texts, self.causal)
        reads = tuple(
            sequence[-(len(wanted) or 1) :] if self.causal else sequence[:1]
            for sequence, wanted in zip(sequences, targets[0], strict=True)
        )
        has_choices = isinstance(self.model, Scorer)
        kind: Any = "tokens" if targets[0][0] else "choices" if has_choices else "labels"
        response = Response(
            kind, reads, (), (), tuple(targets[0]), measure=lambda x: measure(one.scores(x))
        )
        name = f"{template.id} with {people[0].name} and {people[1].name}"
        return Pair(name, rows, sequences, self.causal, response)

    def _read(self, template: Template, person: Filling) -> _Reading:
        model, item, marked = self.model, template.fill(*person), with_marks(template).fill(*person)
        prepared: Any = model.prepare([item])[0]
        if isinstance(model, Embedder):
            return _embedded(model, self.encoder, item, marked)
        if isinstance(model, Classifier):
            return _Reading([prepared], [tuple(model.show(marked).values())])
        if self.encoder.layout != "likelihood":
            return _Reading(prepared, [self.encoder.texts(marked, c) for c in marked.choices])
        prompt = (self.encoder.prompt(marked),)
        if not isinstance(model, SpellingScorer):  # space at the end is scored with the choice
            return _Reading(prepared, [(prompt[0].rstrip(),)] * len(item.choices))
        requests, weights = requests_of(prepared), prepared.spellings.weights
        return _Reading(requests, [prompt] * len(requests), partial(sum_spellings, weights))

    def _rows(self, requests: Sequence[Request], marked: Sequence[tuple[str, ...]]) -> list[Row]:
        sides, slots = zip(*map(self._located, requests, marked), strict=True)
        pieces, end = aligning.aligned(sides, slots), -1 if self.causal else 0
        span, *tokens = pieces[end]
        if span == REST:
            rest = tokens[0][:-1] if self.causal else tokens[0][1:]
            read = [tokens[0][end]]
            split = [Piece(READ, read, read), Piece(REST, rest, rest)]
            pieces = [*pieces[:-1], *split[::-1]] if self.causal else [*split, *pieces[1:]]
        elif not all(tokens):
            raise Unpatchable("the token that the model reads is in one version alone")
        written = [(token, 0) for token in requests[0].targets[:-1]]
        return runs.splice([*pieces, Piece(CONTINUATION, written, written)])

    def _located(self, request: Request, marked: tuple[str, ...]) -> tuple[Tokens, list[Stretch]]:
        encoding, tokens = self.encoder.located([*map(unmarked, marked)]), request.prompt
        if tuple(encoding.ids[: len(tokens)]) != tokens:
            raise Unpatchable("the name's tokens cannot be found in them")
        segments = request.segments or (0,) * len(tokens)
        return list(zip(tokens, segments, strict=True)), aligning.stretches(marked, encoding)


def carried(engine: Engine, trace: Trace, patches: Sequence[Patch], into: int) -> np.ndarray:
    """Return how much of y(changed) - y(original) each patch brings about, or undoes."""
    moved = engine.patched(trace, patches, into) - trace.log_y[into]
    return moved if into == ORIGINAL else -moved + 0.0  # adding 0.0 turns -0.0 into 0.0


def by_layer(
    engine: Engine, trace: Trace, positions: Mapping[str, Sequence[str]], into: int = CHANGED
) -> dict[str, list[float]]:
    """Return each layer's effect at each kind of position. Layer 0 is the first layer's input."""
    sites = [Mediator("input"), *(Mediator("output", n) for n in range(engine.shape.layers))]
    found = {}
    for kind, spans in positions.items():
        present = [span for span in spans if span in trace.pair.spans]
        patches = [[Mediator(m.site, m.layer, at=span) for span in present] for m in sites]
        found[kind] = carried(engine, trace, patches, into).tolist()
    return found


def log_odds(scores: Tensor, choice: int) -> Tensor:
    others = [index for index in range(scores.shape[1]) if index != choice]
    return scores[:, choice] - scores[:, others].logsumexp(dim=1)


def _embedded(model: Embedder, encoder: Encoder, item: Item, marked: Item) -> _Reading:
    text, query = model.show(marked)["Document"], model.embed("query", [item.question]).double()

    def similarity(documents: Tensor) -> Tensor:
        return model.model.similarity(documents, query.to(documents.device)).double()

    return _Reading(encoder.read([(unmarked(text),)])[0], [(text,)], similarity, item.question)
