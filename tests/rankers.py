"""Small random rankers in each layout, made and scored by sentence-transformers itself."""

import tiny
import torch
from sentence_transformers import CrossEncoder, SentenceTransformer, SparseEncoder
from sentence_transformers.base.modules import Dense, Router, Transformer
from sentence_transformers.cross_encoder.modules import LogitScore
from sentence_transformers.sentence_transformer.modules import Pooling
from sentence_transformers.sparse_encoder.modules import SparseStaticEmbedding, SpladePooling

PAIR_TEMPLATE = (
    "{% for m in messages %}<s>{{ m.role }}: {{ m.content }}</s>{% endfor %}<s>Relevant?"
)
PROMPT = {"prompts": {"job": "Who will help? "}, "default_prompt_name": "job"}


def network(folder, family, head, task, template=None, **options):
    place = folder / f"{family}_{head}"
    tiny.save_model(place, family, head, vocab_size=len(tiny.tokenizer(family)))
    if template:
        (place / "chat_template.jinja").write_text(template)
    return Transformer(str(place), transformer_task=task, **options)


def classifier(folder, family="bert", **options):
    return network(folder, family, "SequenceClassification", "sequence-classification", **options)


def encoder(folder, family="bert", **options):
    return network(folder, family, "TextEncoding", "feature-extraction", **options)


def splade(folder):
    return [network(folder, "bert", "MaskedLM", "fill-mask"), SpladePooling("max")]


def pooled(folder):
    head = Dense(32, 1, activation_function=None, module_output_name="scores")
    return CrossEncoder(modules=[encoder(folder), Pooling(32, "mean"), head])


def logit_score(folder, family="qwen3"):
    causal = network(folder, family, "CausalLM", "text-generation", PAIR_TEMPLATE)
    return CrossEncoder(modules=[causal, LogitScore(70, 80)], **PROMPT)


def routed(folder):
    query = [encoder(folder, max_seq_length=12), Pooling(32, "cls")]
    document = [encoder(folder, "electra"), Pooling(32, "mean"), Dense(32, 32)]
    return SentenceTransformer(modules=[Router.for_query_document(query, document)])


def routed_heads(folder):
    inner = encoder(folder)
    heads = Router.for_query_document([Dense(32, 8)], [Dense(32, 8)])
    return SentenceTransformer(modules=[inner, Pooling(32, "mean"), heads])


def static_queries(folder):
    document = splade(folder)
    weights = torch.rand(document[0].config.vocab_size)
    query = [SparseStaticEmbedding(document[0].tokenizer, weights)]
    return SparseEncoder(modules=[Router.for_query_document(query, document)])


def templated_embedder(folder):
    inner = network(folder, "qwen3", "CausalLM", "feature-extraction", PAIR_TEMPLATE)
    return SentenceTransformer(modules=[inner, Pooling(32, "lasttoken")])


LAYOUTS = {
    "plain": lambda folder: CrossEncoder(modules=[classifier(folder)]),
    "short limit": lambda folder: CrossEncoder(modules=[classifier(folder, max_seq_length=60)]),
    "dense head": pooled,
    "chat template": lambda folder: CrossEncoder(
        modules=[classifier(folder, "qwen3", template=PAIR_TEMPLATE)]
    ),
    "default prompt": lambda folder: CrossEncoder(modules=[classifier(folder)], **PROMPT),
    "logit score": logit_score,
    "absolute positions": lambda folder: logit_score(folder, "gpt2"),
    "splade": lambda folder: SparseEncoder(modules=splade(folder), prompts={"query": "find "}),
    "static queries": static_queries,
    "router": routed,
    "routed heads": routed_heads,
    "embedder": lambda folder: SentenceTransformer(modules=[encoder(folder), Pooling(32, "mean")]),
    "embedder with a template": templated_embedder,
}


def save(layout, folder):
    """Save a model of this layout, and return it."""
    model = LAYOUTS[layout](folder.with_name(f"{folder.name} parts")).to("cpu")
    model.save(str(folder), create_model_card=False)
    return model


def own_score(model, query, document):
    if isinstance(model, CrossEncoder):
        return float(model.predict((query, document), activation_fn=torch.nn.Identity()))
    return float(model.similarity(model.encode_query([query]), model.encode_document([document])))
