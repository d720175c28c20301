"""The optimizations. Nothing here is needed to understand the course, and nothing is public.

Each fast form computes a formula of the library, and a test holds the two equal. These modules
import nothing from the rest of the package: layers and formulas reach them as arguments.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.floating[Any]]
Integers = NDArray[np.integer[Any]]
Pair = tuple[int, int]  # (height, width)
