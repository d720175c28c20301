"""A table of a model's layers."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from coursepkg.arrays import Array
from coursepkg.nn._layer_base import find_sublayers
from coursepkg.nn.hooks import trace
from coursepkg.nn.layer import Layer


class Row(NamedTuple):
    layer: str
    output_shape: tuple[int, ...]
    parameters: int
    multiply_adds: int  # of weight matrices and filters, for one example


@dataclass(frozen=True, repr=False)
class Summary:
    rows: list[Row]

    @property
    def parameters(self) -> int:
        return sum(row.parameters for row in self.rows)

    @property
    def multiply_adds(self) -> int:
        return sum(row.multiply_adds for row in self.rows)

    def __repr__(self) -> str:
        table = [
            ("layer", "output", "parameters", "multiply-adds"),
            *((name, str(shape), f"{p:,}", f"{macs:,}") for name, shape, p, macs in self.rows),
            ("total", "", f"{self.parameters:,}", f"{self.multiply_adds:,}"),
        ]
        widths = [max(map(len, column)) for column in zip(*table, strict=True)]
        return "\n".join(
            "  ".join(
                f"{text:{side}{width}}"
                for text, side, width in zip(row, "<<>>", widths, strict=True)
            )
            for row in table
        )


def describe_layer(layer: Layer) -> str:
    """Return a layer's `repr` or, for a container, only its class."""
    return type(layer).__name__ if find_sublayers(layer) else repr(layer)


def summarize_model(model: Layer, X: Array) -> Summary:
    shapes = {layer: output.shape[1:] for layer, (_, output) in trace(model, X).items()}
    rows = []
    for layer in model.layers:
        multiply_adds = sum(
            np.size(array) * math.prod(shapes[part][1:])  # every weight, at every spatial position
            for part in layer.walk()
            if part in shapes
            for name in {*part.trainable, *part._get_shapes()}
            if np.ndim(array := getattr(part, name)) > 1
        )
        rows.append(Row(describe_layer(layer), shapes[layer], layer.n_parameters, multiply_adds))
    return Summary(rows)
