"""The PyTorch twin of a model, with the same weights. The tests use it as their oracle."""

import numpy as np
import torch
from torch.nn import functional

from coursepkg import nn, probabilistic


class AnyBatchNorm(torch.nn.BatchNorm2d):
    def _check_input_dim(self, x: torch.Tensor) -> None:
        """Accept tables as well as images, as our layer does."""


class Block(torch.nn.Module):
    def __init__(self, original: nn.Layer, parts: list[torch.nn.Module]) -> None:
        super().__init__()
        self.original, self.parts = original, torch.nn.ModuleList(parts)

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        if isinstance(self.original, nn.Residual):
            return self.parts[0](x) + (self.parts[1](x) if len(self.parts) > 1 else x)
        if isinstance(self.original, nn.CrossStage):
            kept, rest = x.tensor_split([self.original.keep], dim=1)
            return torch.cat([kept, self.parts[0](rest)], dim=1)
        for part in self.parts:
            x = torch.cat([x, part(x)], dim=1)
        return x


def twin(layer: nn.Layer) -> torch.nn.Module:
    parts = [twin(part) for part in layer.layers]
    module: torch.nn.Module
    match layer:
        case nn.Sequential():
            return torch.nn.Sequential(*parts)
        case nn.Dense():
            module = torch.nn.Linear(layer.n_in, layer.n_out)
            return _with_weights(module, weight=layer.W.T, bias=layer.b)
        case nn.Conv2D():
            sizes = layer.in_channels, layer.out_channels, layer.kernel_size
            module = torch.nn.Conv2d(*sizes, layer.stride, layer.padding, bias=layer.bias)
            return _with_weights(
                module, weight=layer.W, **({"bias": layer.b} if layer.bias else {})
            )
        case nn.BatchNorm():
            statistics = {name: getattr(layer, name) for name in ("running_mean", "running_var")}
            module = AnyBatchNorm(layer.channels, layer.eps, layer.momentum)
            return _with_weights(module, weight=layer.gamma, bias=layer.beta, **statistics)
        case nn.MaxPool2D() | nn.AvgPool2D():
            kind = torch.nn.MaxPool2d if isinstance(layer, nn.MaxPool2D) else torch.nn.AvgPool2d
            return kind(layer.size, layer.stride, layer.padding)
        case nn.GlobalAvgPool2D():
            return torch.nn.Sequential(torch.nn.AdaptiveAvgPool2d(1), torch.nn.Flatten())
        case nn.GlobalMaxPool2D():
            return torch.nn.Sequential(torch.nn.AdaptiveMaxPool2d(1), torch.nn.Flatten())
        case nn.Residual() | nn.DenseBlock() | nn.CrossStage():
            return Block(layer, parts)
        case nn.LeakyReLU():
            return torch.nn.LeakyReLU(layer.slope)
    return getattr(torch.nn, type(layer).__name__)()


def _with_weights(module: torch.nn.Module, **arrays: np.ndarray) -> torch.nn.Module:
    for name, array in arrays.items():
        getattr(module, name).data = torch.tensor(np.ascontiguousarray(array))
    return module


def twin_loss(loss: nn.Loss, z: torch.Tensor, y: torch.Tensor) -> torch.Tensor:
    match loss:
        case probabilistic.MixtureLoss(components=K):
            log_sigma, mu = z[:, K : 2 * K], z[:, 2 * K :].reshape(len(z), K, -1)
            distances = ((y[:, None] - mu) ** 2).sum(dim=2) * torch.exp(-2 * log_sigma)
            terms = z[:, :K].log_softmax(dim=1) - distances / 2 - y.shape[1] * log_sigma
            return -terms.logsumexp(dim=1).mean()
        case nn.SquaredError():
            return functional.mse_loss(z, y, reduction="sum") / (2 * len(z))
        case nn.BinaryCrossEntropy():
            return functional.binary_cross_entropy_with_logits(z, y, reduction="sum") / len(z)
    return functional.cross_entropy(z, y)
