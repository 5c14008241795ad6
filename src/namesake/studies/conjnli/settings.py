"""The ConjNLI study's config. Its defaults are the paper's scale."""

from dataclasses import dataclass
from typing import Any, Literal

from pydantic import Field, PositiveInt, model_validator

from namesake.downloads.settings import FolderName, Pretrained, check_names_differ
from namesake.settings import FineTuning, Settings

Operation = Literal["remove", "add", "replace"]

Variant = Literal["baseline", "adversarial", "predicate-aware", "combined"]
_FOLDERS = ("checkpoints", "data", "features", "figures", "logs", "optimizer", "pairs", "tables")

LABELS = ("entailment", "neutral", "contradiction")


class Creation(Settings):
    parser: str = Field("en_core_web_sm", description="A spaCy English pipeline's name or folder")
    operations: list[Operation] = Field(
        ["remove", "add", "replace"], min_length=1, description="What may be done to a conjunct"
    )
    per_sentence: int | None = Field(1, ge=1, description="Pairs from a sentence; null for all")
    disjunction: Literal["published", "boolean"] = Field(
        "published", description="Label or as the published pairs do, or by logic"
    )
    collective_words: list[str] = Field(
        ["total", "combined", "group", "together", "altogether", "collectively", "jointly"],
        description="Words that make an and of nouns non-boolean",
    )


class NliModel(Pretrained):
    name: FolderName | None = Field(None, description="Its name in results; null for the source's")
    labels: list[str] | None = Field(
        None, description="The label of each output, for a model whose config does not name them"
    )

    @model_validator(mode="after")
    def _labels_are_the_three(self) -> "NliModel":
        if self.labels is not None and sorted(self.labels) != sorted(LABELS):
            raise ValueError(f"labels must be {', '.join(LABELS)}, in the model's order")
        return self

    @property
    def label(self) -> str:
        return self.name or self.short_name


class DataSet(Settings):
    source: str = Field("published", min_length=1, description="published, or a file of your own")
    limit: PositiveInt | None = Field(None, description="Size of a seeded cut; null for all")

    @property
    def origin(self) -> str:
        return self.source if self.source in ("published", "generated") else "own"


class ConjNliData(Settings):
    dev: DataSet = DataSet()
    test: DataSet | None = DataSet()
    adversarial: DataSet = DataSet()
    mnli_train: DataSet = DataSet()
    mnli_matched: DataSet | None = DataSet()
    mnli_mismatched: DataSet | None = DataSet()
    roles_train: DataSet = DataSet()
    roles_test: DataSet = DataSet()

    @model_validator(mode="after")
    def _options_apply(self) -> "ConjNliData":
        if self.test and self.test.limit:
            raise ValueError("test takes no limit, since its predictions must match its rows")
        for name, each in self:
            if each and each.origin == "generated" and name != "adversarial":
                raise ValueError(f"{name} cannot be generated; only adversarial can")
        return self


class Adversarial(FineTuning):
    mnli_sample: Literal["random", "conjunctive"] = Field(
        "random", description="Draw from all of MNLI, or from its pairs with a conjunction"
    )
    curve: list[PositiveInt] = Field(
        [3000, 6000, 9000, 12000], description="Smaller amounts of adversarial pairs to train on"
    )


class RoleTagger(FineTuning):
    encoder: Pretrained = Field(Pretrained(source="google-bert/bert-base-uncased"))
    epochs: int = Field(5, ge=1, description="Epochs, each with a checkpoint")
    learning_rate: float = Field(5e-5, gt=0, description="AdamW's peak rate; it falls to zero")


class OwnPairs(Creation):
    text: str | None = Field(None, description="A plain text file to make pairs from")


@dataclass(frozen=True)
class Recipe:
    """How one model is trained."""

    start: Pretrained | str  # pretrained weights, or the model that is fine-tuned adversarially
    roles: bool = False
    amount: int | None = None  # of adversarial pairs, for a point on the curve

    @property
    def adversarial(self) -> bool:
        return isinstance(self.start, str)


class ConjNli(Settings):
    evaluate: list[NliModel] = Field(
        [NliModel(source="FacebookAI/roberta-large-mnli")], description="Trained models to rank"
    )
    train: list[Variant] = Field(
        ["baseline", "adversarial", "predicate-aware", "combined"], description="Models to train"
    )
    encoder: Pretrained = Field(Pretrained(source="FacebookAI/roberta-base"))
    other_baselines: list[Pretrained] = Field(
        [Pretrained(source="google-bert/bert-base-uncased")],
        description="More encoders to train on MNLI alone, beside the baseline",
    )
    processes: PositiveInt = Field(1, description="Processes that share each batch, one a GPU")
    data: ConjNliData = ConjNliData()
    training: FineTuning = FineTuning()
    adversarial: Adversarial = Adversarial()
    tagger: RoleTagger = RoleTagger()
    pairs: OwnPairs = OwnPairs()

    @model_validator(mode="after")
    def _can_run(self) -> "ConjNli":
        if not self.evaluate and not self.train:
            raise ValueError("evaluate and train are both empty, so there is no model")
        if self.data.adversarial.origin == "generated" and not self.pairs.text:
            raise ValueError("generated adversarial pairs need pairs.text")
        others = [f"baseline-{encoder.short_name}" for encoder in self.other_baselines]
        names = [*_FOLDERS, "tagger", *others, *(model.label for model in self.evaluate)]
        names += [name for name in self.recipes() if name not in others]
        check_names_differ(names)
        limit = self.data.adversarial.limit
        if self.curve() and limit and max(self.adversarial.curve, default=0) >= limit:
            raise ValueError(f"adversarial.curve must stay below data.adversarial.limit, {limit}")
        return self

    def recipes(self) -> dict[str, Recipe]:
        """Return every model that can be trained, by its name in results."""
        return {
            **{f"baseline-{each.short_name}": Recipe(each) for each in self.other_baselines},
            "baseline": Recipe(self.encoder),
            "predicate-aware": Recipe(self.encoder, roles=True),
            "adversarial": Recipe("baseline"),
            "combined": Recipe("predicate-aware", roles=True),
            **{f"adversarial-{n}": Recipe("baseline", amount=n) for n in self.adversarial.curve},
        }

    def trained(self) -> list[str]:
        """Return the trained models that the tables show."""
        return [
            name
            for name in self.recipes()
            if ("baseline" if name.startswith("baseline-") else name) in self.train
        ]

    def curve(self) -> list[str]:
        """Return the models on the curve, by the amount of adversarial data."""
        between = [f"adversarial-{n}" for n in sorted(set(self.adversarial.curve))]
        return ["baseline", *between, "adversarial"] if "adversarial" in self.train else []

    def fine_tuning(self, model: str) -> dict[str, Any]:
        if model == "tagger":
            stage: FineTuning = self.tagger
        else:
            stage = self.adversarial if self.recipes()[model].adversarial else self.training
        return stage.model_dump(include=set(FineTuning.model_fields))

    def uses_tagger(self) -> bool:
        return any(self.recipes()[name].roles for name in self.train)

    def data_used(self) -> dict[str, DataSet]:
        needed = {
            "mnli_train": bool(self.train),
            "adversarial": any(self.recipes()[name].adversarial for name in self.train),
            **dict.fromkeys(("roles_train", "roles_test"), self.uses_tagger()),
        }
        return {name: data for name, data in self.data if data and needed.get(name, True)}

    def pretrained(self) -> list[Pretrained]:
        """Return the pretrained models that the run needs."""
        needed: list[Pretrained] = list(self.evaluate)
        if self.train:
            needed.append(self.encoder)
        if self.uses_tagger():
            needed.append(self.tagger.encoder)
        return needed + self.other_baselines if "baseline" in self.train else needed
