"""The parts of a model that can be patched."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple, get_args

from namesake.errors import NamesakeError

Kind = Literal["causal", "masked", "classifier"]  # the kind of model
Site = Literal["position", "embedding", "input", "head", "head_output", "mlp", "output"]
SITES = get_args(Site)  # in the order of a forward pass
_BEFORE_LAYERS = ("position", "embedding", "input")

# `relative` is Vig et al.'s y / y(original) - 1. `log-odds` is the log of an odds ratio.
Convention = Literal["relative", "log-odds"]


class Shape(NamedTuple):
    layers: int
    heads: int
    width: int

    def units(self, site: Site) -> int:
        return self.heads if site in ("head", "head_output") else self.width

    def layers_of(self, site: Site) -> range:
        return range(1 if site in _BEFORE_LAYERS else self.layers)


@dataclass(frozen=True)
class Mediator:
    """A part of a model, at some positions of a pair.

    site: `position` (where every token stands), `embedding` (the token embedding), `input` (what
        enters the first layer), `head` (a layer's attention weights), `head_output` (what its
        heads give, before they are mixed), `mlp` (its MLP's output) or `output` (the layer's own).
    layer: counted from 0.
    units: the heads or the dimensions; None for all.
    at: `all`, `prompt` (all but the continuations), `change` (the tokens that differ) or `last`
        (the prompt's last token); None for `prompt` with `head`, and `all` otherwise.

    >>> Mediator("head", layer=5, units=[8, 10])
    >>> Mediator("mlp", layer=0, at="change")
    """

    site: Site
    layer: int = 0
    units: int | Sequence[int] | None = None
    at: str | None = None

    @property
    def span(self) -> str:
        return self.at or ("prompt" if self.site == "head" else "all")

    @property
    def depth(self) -> tuple[int, int]:
        """Its place in the forward pass."""
        return self.layer, SITES.index(self.site)

    @property
    def is_whole_state(self) -> bool:
        return self.units is None and self.site in ("input", "output")

    @property
    def moves_tokens(self) -> bool:
        """Whether the tokens take the other input's positions under this patch."""
        return self.site == "position" or (self.is_whole_state and self.span in ("all", "prompt"))

    @property
    def unit_list(self) -> list[int] | None:
        if self.units is None:
            return None
        return list(self.units) if isinstance(self.units, Iterable) else [self.units]

    def check(self, shape: Shape) -> None:
        if self.site not in SITES:
            raise NamesakeError(f"{self}: the sites are {', '.join(SITES)}")
        if self.layer not in (layers := shape.layers_of(self.site)):
            raise NamesakeError(f"{self}: the layer must be from 0 to {layers[-1]}")
        if self.site == "position" and (self.units is not None or self.span != "all"):
            raise NamesakeError(f"{self}: the positions of all tokens are patched together")
        units = range(shape.units(self.site))
        if any(unit not in units for unit in self.unit_list or ()):
            raise NamesakeError(f"{self}: the units must be from 0 to {units[-1]}")


Patch = Sequence[Mediator]  # patched together
