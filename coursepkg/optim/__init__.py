"""Optimizers, learning-rate schedules and gradient clipping (lesson 08).

The optimizers follow PyTorch's conventions and default settings.
"""

from coursepkg.optim.adam import Adam, AdamW, adam_step
from coursepkg.optim.adaptive import (
    AdaDelta,
    AdaGrad,
    RMSProp,
    adadelta_step,
    adagrad_step,
    rmsprop_step,
)
from coursepkg.optim.base import Optimizer
from coursepkg.optim.momentum import SGD, momentum_step, nesterov_step
from coursepkg.optim.schedules import (
    ClipGradient,
    CosineDecay,
    ReduceOnPlateau,
    Schedule,
    StepDecay,
    WarmUp,
    clip_by_norm,
    cosine_factor,
)

__all__ = [
    "SGD",
    "AdaDelta",
    "AdaGrad",
    "Adam",
    "AdamW",
    "ClipGradient",
    "CosineDecay",
    "Optimizer",
    "RMSProp",
    "ReduceOnPlateau",
    "Schedule",
    "StepDecay",
    "WarmUp",
    "adadelta_step",
    "adagrad_step",
    "adam_step",
    "clip_by_norm",
    "cosine_factor",
    "momentum_step",
    "nesterov_step",
    "rmsprop_step",
]
