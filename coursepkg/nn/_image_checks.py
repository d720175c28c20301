"""The image layers' validation of their settings and inputs."""

from coursepkg._backend import Pair
from coursepkg.arrays import Array, require_count

_ADVICE_BY_NDIM = {
    2: " Reshape flat images with X.reshape(-1, 1, H, W).",
    3: " Add the channel axis with X[:, None].",
}


def as_pair(name: str, value: int | Pair, minimum: int = 1) -> Pair:
    """Convert a setting that is one number for both axes, or (height, width)."""
    pair = tuple(value) if isinstance(value, tuple | list) and len(value) == 2 else (value, value)
    for number in pair:
        require_count(name, number, minimum)
    return int(pair[0]), int(pair[1])


def require_images(layer: object, x: Array, window: Pair = (1, 1), padding: Pair = (0, 0)) -> None:
    if x.ndim != 4:
        raise ValueError(
            f"{type(layer).__name__} expected input of shape (N, C, H, W), got {x.shape}."
            + _ADVICE_BY_NDIM.get(x.ndim, "")
        )
    H, W = x.shape[2:]
    if H + 2 * padding[0] < window[0] or W + 2 * padding[1] < window[1]:
        raise ValueError(
            f"{type(layer).__name__}'s {window[0]} x {window[1]} window is larger than the {H} x "
            f"{W} image. Use padding, larger images, or fewer strides and pooling layers before it."
        )


def require_channels(layer: object, x: Array, channel_count: int) -> None:
    if x.shape[1] != channel_count:
        is_channels_last = x.ndim == 4 and x.shape[-1] == channel_count
        advice = " The channels seem to come last: use X.transpose(0, 3, 1, 2)."
        raise ValueError(
            f"{type(layer).__name__} expected {channel_count} channels on axis 1, got {x.shape}."
            + (advice if is_channels_last else "")
        )
