"""Random transformations of whole batches, for `fit(..., augment=...)` (lesson 07).

Each is called with (X, rng) and returns a new array of X's shape, with every example transformed
differently. Images are (N, C, H, W), or square ones flattened to (N, H * W). What moves in from
outside the frame is 0.
"""

import math
from dataclasses import dataclass

import numpy as np
lazy from scipy.ndimage import map_coordinates

from coursepkg._backend.shift import crop_padded_images
from coursepkg.arrays import Array, require_count, require_range


def as_images(X: Array) -> Array:
    """View a batch as (N, C, H, W)."""
    if X.ndim in (3, 4):
        return X.reshape(len(X), -1, *X.shape[-2:])
    if X.ndim != 2 or (side := math.isqrt(X.shape[1])) ** 2 != X.shape[1]:
        raise ValueError(
            f"Expected images of shape (N, C, H, W), or flat square ones, got shape {X.shape}."
        )
    return X.reshape(len(X), 1, side, side)


@dataclass(frozen=True)
class Noise:
    """Add Gaussian noise to every input. This one suits any data, not only images."""

    std: float

    def __post_init__(self) -> None:
        require_range("std", self.std)

    def __call__(self, X: Array, rng: np.random.Generator) -> Array:
        return X + float(self.std) * rng.standard_normal(X.shape, np.float32)


@dataclass(frozen=True)
class Flip:
    """Mirror half of the images from left to right."""

    def __call__(self, X: Array, rng: np.random.Generator) -> Array:
        images, is_flipped = as_images(X).copy(), rng.random(len(X)) < 0.5
        images[is_flipped] = images[is_flipped][..., ::-1]
        return images.reshape(X.shape)


@dataclass(frozen=True)
class Shift:
    """Translate each image by whole pixels, at most `pixels` along each axis."""

    pixels: int = 2

    def __post_init__(self) -> None:
        require_count("pixels", self.pixels, minimum=0)

    def __call__(self, X: Array, rng: np.random.Generator) -> Array:
        N, _, H, W = as_images(X).shape
        if self.pixels >= min(H, W):
            raise ValueError(f"A shift of {self.pixels} pixels would empty a {H} x {W} image.")
        side = 2 * self.pixels + 1
        top, left = np.divmod(rng.integers(side**2, size=(N,)), side)
        return crop_padded_images(as_images(X), self.pixels, top, left).reshape(X.shape)


@dataclass(frozen=True)
class Rotate:
    """Rotate each image about its centre, by at most `degrees` either way."""

    degrees: float = 15

    def __post_init__(self) -> None:
        require_range("degrees", self.degrees)

    def __call__(self, X: Array, rng: np.random.Generator) -> Array:
        return rotate(X, rng.uniform(-self.degrees, self.degrees, len(X)))


@dataclass(frozen=True)
class Elastic:
    """Displace by about `pixels`, along a random field smoothed over `smoothness` pixels."""

    pixels: float = 1.2
    smoothness: float = 4.0

    def __post_init__(self) -> None:
        require_range("pixels", self.pixels)
        require_range("smoothness", self.smoothness, above=0)

    def __call__(self, X: Array, rng: np.random.Generator) -> Array:
        N, _, H, W = as_images(X).shape
        noise = rng.standard_normal((2, N, H, W), np.float32)
        down, right = self.pixels * (
            self._make_blur_matrix(H) @ noise @ self._make_blur_matrix(W).T
        )
        rows, columns = np.indices((H, W))
        return warp(X, rows + down, columns + right)

    def _make_blur_matrix(self, size: int) -> Array:
        """Return a Gaussian blur as a matrix, scaled so that noise keeps its variance."""
        steps = np.arange(size, dtype=np.float32)
        weights = np.exp(-(((steps - steps[:, None]) / self.smoothness) ** 2) / 2)
        return weights / np.linalg.norm(weights, axis=1, keepdims=True)


def rotate(X: Array, degrees: Array | float) -> Array:
    """Rotate images anticlockwise, by one angle or by one each."""
    H, W = as_images(X).shape[2:]
    angle = np.radians(np.broadcast_to(degrees, len(X)))[:, None, None]
    down, right = np.indices((H, W)) - np.array([H - 1, W - 1])[:, None, None] / 2
    rows = np.cos(angle) * down + np.sin(angle) * right + (H - 1) / 2
    columns = np.cos(angle) * right - np.sin(angle) * down + (W - 1) / 2
    return warp(X, rows, columns)


def warp(X: Array, rows: Array, columns: Array) -> Array:
    """Fill each pixel from the (N, H, W) positions given, interpolating between pixels."""
    images = as_images(X)
    warped = np.empty_like(images)
    for image, result, source in zip(images, warped, np.stack([rows, columns], 1), strict=True):
        for channel, output in zip(image, result, strict=True):
            map_coordinates(channel, source, output, order=1, mode="grid-constant")
    return warped.reshape(X.shape)
