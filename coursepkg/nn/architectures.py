"""ResNet, DenseNet and CSPDenseNet, built from the layers (lessons 10 and 11)."""

from collections.abc import Sequence

from coursepkg.arrays import Seed, require_choice, require_count, require_range
from coursepkg.nn.activations import ReLU
from coursepkg.nn.blocks import CrossStage, DenseBlock, Residual
from coursepkg.nn.convolution import Conv2D
from coursepkg.nn.dense import Dense
from coursepkg.nn.layer import Layer
from coursepkg.nn.normalization import BatchNorm
from coursepkg.nn.pooling import AvgPool2D, GlobalAvgPool2D
from coursepkg.nn.sequential import Sequential

FUSIONS = ("both", "first", "last")


def norm_relu_conv(in_channels: int, out_channels: int, kernel_size: int) -> Sequential:
    """The unit from which all these networks are built. It keeps the image's size."""
    conv = Conv2D(in_channels, out_channels, kernel_size, padding=kernel_size // 2, bias=False)
    return Sequential(BatchNorm(in_channels), ReLU(), conv)


def residual_block(channels: int) -> Residual:
    """Add the result of two 3 x 3 convolutions to their input."""
    return Residual(Sequential(*(norm_relu_conv(channels, channels, 3) for _ in range(2))))


def resnet(
    in_channels: int = 3,
    classes: int = 10,
    *,
    channels: int = 16,
    blocks: Sequence[int] = (3, 3, 3),
    stem_stride: int = 1,
    shortcuts: bool = True,
    seed: Seed | None = None,
) -> Sequential:
    """Build a residual network of constant width or, without `shortcuts`, the same without them."""
    layers: list[Layer] = [
        Conv2D(in_channels, channels, 3, stride=stem_stride, padding=1, bias=False)
    ]
    for stage, depth in enumerate(blocks):
        layers += [AvgPool2D(2)] if stage else []
        stage_blocks = [residual_block(channels) for _ in range(depth)]
        layers += stage_blocks if shortcuts else [block.body for block in stage_blocks]
    return Sequential(*layers, *_make_head(channels, classes), seed=seed)


def _make_head(channels: int, classes: int) -> list[Layer]:
    return [BatchNorm(channels), ReLU(), GlobalAvgPool2D(), Dense(channels, classes)]


def bottleneck(in_channels: int, growth: int) -> Sequential:
    """Project to `4 * growth` channels, then make `growth` new ones with a 3 x 3 kernel."""
    return Sequential(
        norm_relu_conv(in_channels, 4 * growth, 1), norm_relu_conv(4 * growth, growth, 3)
    )


def dense_block(in_channels: int, growth: int, depth: int) -> DenseBlock:
    """`depth` bottlenecks. The output has `in_channels + depth * growth` channels."""
    require_count("growth", growth)
    require_count("The depth of a block", depth)
    return DenseBlock(*(bottleneck(in_channels + k * growth, growth) for k in range(depth)))


def transition(in_channels: int, out_channels: int) -> Sequential:
    """Mix the channels, then halve the image's height and width."""
    return Sequential(norm_relu_conv(in_channels, out_channels, 1), AvgPool2D(2))


def dense_stage(
    channels: int,
    growth: int,
    depth: int,
    *,
    compression: float = 0.5,
    fusion: str | None = None,
    final: bool = False,
) -> tuple[Sequential, int]:
    """Return a dense block with its transitions, and the number of channels that come out.

    With a `fusion`, half of the channels bypass the block. "last" compresses the block's output
    before the concatenation, "first" compresses everything after, and "both", the form in the
    CSPNet paper, does both. A `final` stage feeds the classifier, and has no closing transition.
    """
    require_range("compression", compression, above=0, below=1 + 1e-9)
    if fusion is not None:
        require_choice("fusion", fusion, FUSIONS)
    keep = channels // 2 if fusion else 0
    body: Layer = dense_block(channels - keep, growth, depth)
    body_channels = channels - keep + depth * growth
    if fusion in ("both", "last"):
        body = Sequential(
            body,
            norm_relu_conv(body_channels, body_channels := int(compression * body_channels), 1),
        )
    body, channels = CrossStage(keep, body) if fusion else body, keep + body_channels
    if final:
        return Sequential(body), channels
    if fusion == "last":
        return Sequential(body, AvgPool2D(2)), channels
    return Sequential(body, transition(channels, out := int(compression * channels))), out


def densenet(
    in_channels: int = 3,
    classes: int = 10,
    *,
    growth: int = 12,
    blocks: Sequence[int] = (16, 16, 16),
    stem_channels: int = 24,
    stem_stride: int = 1,
    compression: float = 0.5,
    fusion: str | None = None,
    seed: Seed | None = None,
) -> Sequential:
    """Build DenseNet-BC or, with a `fusion` (see `dense_stage`), CSPDenseNet.

    The defaults give DenseNet-BC-100. `blocks` holds the depth of each stage.
    """
    require_count("The number of blocks", len(blocks))
    stem = Conv2D(in_channels, stem_channels, 3, stride=stem_stride, padding=1, bias=False)
    stages: list[Layer] = []
    channels = stem_channels
    for number, depth in enumerate(blocks, 1):
        stage, channels = dense_stage(
            channels,
            growth,
            depth,
            compression=compression,
            fusion=fusion,
            final=number == len(blocks),
        )
        stages += stage.layers
    return Sequential(stem, *stages, *_make_head(channels, classes), seed=seed)
