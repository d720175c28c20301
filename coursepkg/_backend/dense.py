"""`nn.dense_forward` and `nn.dense_backward` with less overhead per call.

On small matrices `dot` dispatches faster than `@`, and a product with ones beats `sum(axis=0)`.
"""

from coursepkg._backend import Array
from coursepkg._backend.memory_layout import get_ones


def compute_output(a: Array, W: Array, b: Array) -> Array:
    return a.dot(W) + b


def compute_input_gradient(grad_z: Array, W: Array) -> Array:
    return grad_z.dot(W.T)


def compute_parameter_gradients(grad_z: Array, a: Array) -> tuple[Array, Array]:
    return a.T.dot(grad_z), get_ones(len(a), grad_z.dtype).dot(grad_z)
