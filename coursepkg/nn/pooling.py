"""Pooling layers (lesson 09)."""

from coursepkg._backend import Pair, pooling
from coursepkg.arrays import Array
from coursepkg.nn._image_checks import as_pair, require_images
from coursepkg.nn.layer import Layer


def max_pool(x: Array, size: int) -> Array:
    """Keep the largest entry of each size x size window. Leftover rows and columns are dropped."""
    N, C, H, W = x.shape
    rows, columns = H // size, W // size
    windows = x[:, :, : rows * size, : columns * size].reshape(N, C, rows, size, columns, size)
    return windows.max(axis=(3, 5))


class _Pool2D(Layer):
    def __init__(
        self, size: int | Pair, *, stride: int | Pair | None = None, padding: int | Pair = 0
    ) -> None:
        """`size`, `stride` and `padding` are each one number, or a pair (height, width).

        The stride defaults to the size. Rows and columns that do not fill a window are dropped.
        """
        self.size, self.stride, self.padding = size, stride, padding
        self._size, self._padding = as_pair("size", size), as_pair("padding", padding, minimum=0)
        self._stride = self._size if stride is None else as_pair("stride", stride)
        if any(2 * border > side for border, side in zip(self._padding, self._size, strict=True)):
            raise ValueError(f"padding must be at most half of size={size}, got {padding}.")

    def _get_window(self, a: Array) -> pooling.Window:
        require_images(self, a, self._size, self._padding)
        return pooling.Window(self._size, self._stride, self._padding)


class MaxPool2D(_Pool2D):
    """Keep the largest entry of each window, as `nn.max_pool` does.

    A window's gradient goes to that entry alone or, on a tie, to the first.
    """

    def forward(self, a: Array) -> Array:
        z, self.saved = pooling.pool_maximum(a, self._get_window(a), self.training)
        return z

    def backward(self, grad: Array) -> Array:
        route_to_maxima = self.saved
        return route_to_maxima(grad)


class AvgPool2D(_Pool2D):
    """Take the mean of each window, in which any padding counts as zeros.

    A window's gradient is divided equally among its entries.
    """

    def forward(self, a: Array) -> Array:
        z, self.saved = pooling.pool_average(a, self._get_window(a))
        return z

    def backward(self, grad: Array) -> Array:
        divide_among_entries = self.saved
        return divide_among_entries(grad)


class GlobalAvgPool2D(Layer):
    """Average each channel over the whole image, whatever its size: (N, C, H, W) to (N, C)."""

    def forward(self, a: Array) -> Array:
        require_images(self, a)
        self.saved = a.shape[2:]
        return pooling.average_positions(a)  # a.mean(axis=(2, 3))

    def backward(self, grad: Array) -> Array:
        H, W = self.saved
        return pooling.repeat_over_positions(grad / (H * W), H, W)


class GlobalMaxPool2D(Layer):
    """Keep each channel's largest entry, wherever it is: (N, C, H, W) to (N, C)."""

    def forward(self, a: Array) -> Array:
        require_images(self, a)
        window = pooling.Window(a.shape[2:], a.shape[2:], (0, 0))
        z, self.saved = pooling.pool_maximum(a, window, self.training)
        return z[:, :, 0, 0]

    def backward(self, grad: Array) -> Array:
        route_to_maxima = self.saved
        return route_to_maxima(grad[:, :, None, None])
