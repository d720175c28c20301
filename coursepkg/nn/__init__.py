"""Neural networks: layers with hand-written backward passes, losses, and models made of them."""

from coursepkg.nn.activations import (
    Activation,
    LeakyReLU,
    ReLU,
    Sigmoid,
    Tanh,
    relu,
    sigmoid_backward,
)
from coursepkg.nn.architectures import (
    bottleneck,
    dense_block,
    dense_stage,
    densenet,
    norm_relu_conv,
    residual_block,
    resnet,
    transition,
)
from coursepkg.nn.blocks import (
    CrossStage,
    DenseBlock,
    Residual,
    cross_stage_backward,
    cross_stage_forward,
    dense_block_backward,
    dense_block_forward,
)
from coursepkg.nn.convolution import Conv2D, conv2d, conv2d_backward, output_size
from coursepkg.nn.dense import Dense, Flatten, dense_backward, dense_forward, dense_gradients
from coursepkg.nn.dropout import Dropout, dropout_mask
from coursepkg.nn.gradient_check import check_gradients, numerical_gradient
from coursepkg.nn.hooks import trace
from coursepkg.nn.initializers import he_init, xavier_init
from coursepkg.nn.layer import Layer
from coursepkg.nn.losses import (
    BinaryCrossEntropy,
    Loss,
    SoftmaxCrossEntropy,
    SquaredError,
    softmax_cross_entropy_gradient,
)
from coursepkg.nn.normalization import BatchNorm, batch_norm
from coursepkg.nn.parameters import Parameters
from coursepkg.nn.penalty import Batch, Penalty
from coursepkg.nn.pooling import AvgPool2D, GlobalAvgPool2D, GlobalMaxPool2D, MaxPool2D, max_pool
from coursepkg.nn.sequential import Sequential
from coursepkg.storage import load

__all__ = [
    "Activation",
    "AvgPool2D",
    "Batch",
    "BatchNorm",
    "BinaryCrossEntropy",
    "Conv2D",
    "CrossStage",
    "Dense",
    "DenseBlock",
    "Dropout",
    "Flatten",
    "GlobalAvgPool2D",
    "GlobalMaxPool2D",
    "Layer",
    "LeakyReLU",
    "Loss",
    "MaxPool2D",
    "Parameters",
    "Penalty",
    "ReLU",
    "Residual",
    "Sequential",
    "Sigmoid",
    "SoftmaxCrossEntropy",
    "SquaredError",
    "Tanh",
    "batch_norm",
    "bottleneck",
    "check_gradients",
    "conv2d",
    "conv2d_backward",
    "cross_stage_backward",
    "cross_stage_forward",
    "dense_backward",
    "dense_block",
    "dense_block_backward",
    "dense_block_forward",
    "dense_forward",
    "dense_gradients",
    "dense_stage",
    "densenet",
    "dropout_mask",
    "he_init",
    "load",
    "max_pool",
    "norm_relu_conv",
    "numerical_gradient",
    "output_size",
    "relu",
    "residual_block",
    "resnet",
    "sigmoid_backward",
    "softmax_cross_entropy_gradient",
    "trace",
    "transition",
    "xavier_init",
]
