"""Fashion-MNIST: the bundled sample, and the full set for those who want it."""

import gzip
import hashlib
import os
import zlib
from pathlib import Path

import numpy as np
lazy import pooch

from coursepkg.arrays import Integers
from coursepkg.datasets.images import Images, split_images
from coursepkg.datasets.tabular import DATA

CLASSES = (
    "T-shirt",
    "trouser",
    "pullover",
    "dress",
    "coat",
    "sandal",
    "shirt",
    "sneaker",
    "bag",
    "boot",
)
URL = "https://raw.githubusercontent.com/zalandoresearch/fashion-mnist/master/data/fashion/"
SHA256 = {  # of the unpacked bytes, because some distributions recompress the files
    "train-images-idx3-ubyte.gz": (
        "c59f468a2f672dc815687fe0f83887768d799fd8a3f3276145d20f83aa44d888"
    ),
    "train-labels-idx1-ubyte.gz": (
        "bad3541b69d912435c50bb6ba87bec294ff4f6a2e1246121d8633921760443d9"
    ),
    "t10k-images-idx3-ubyte.gz": (
        "5b4141f0afbad91edebe8549f8fcffe087ea10ca49f1dbef5c9a5cd8815ce37b"
    ),
    "t10k-labels-idx1-ubyte.gz": (
        "0402a96d92fd2663957122ceb108a494c5af83dab82d92729df917d7dec38c34"
    ),
}
MAX_BYTES = 50_000_000  # the largest file unpacks to 47 MB


def fashion(*, flat: bool = False) -> Images:
    """15,000 images of clothes in ten classes, split 8,000 / 2,000 / 5,000."""
    with np.load(DATA / "fashion.npz") as file:
        return split_images(file["images"], file["labels"], (8000, 10_000), CLASSES, flat)


def fashion_full(folder: str | os.PathLike[str] | None = None, *, flat: bool = False) -> Images:
    """All 70,000 images, split 55,000 / 5,000 / 10,000. The last part is the official test set.

    `folder` holds the four original `.gz` files. Without it they are downloaded once, 30 MB.
    """
    train_x, train_y, test_x, test_y = (_read_idx_file(name, folder) for name in SHA256)
    pixels, labels = np.append(train_x[16:], test_x[16:]), np.append(train_y[8:], test_y[8:])
    return split_images(pixels, labels, (55_000, 60_000), CLASSES, flat)


def _read_idx_file(name: str, directory: str | os.PathLike[str] | None) -> Integers:
    if directory is None:
        path = Path(pooch.retrieve(URL + name, None, name, pooch.os_cache("coursepkg")))
    else:
        path = Path(directory, name)
    try:
        with gzip.open(path) as file:
            content = file.read(MAX_BYTES)
    except gzip.BadGzipFile, EOFError, zlib.error:
        content = b""
    if hashlib.sha256(content).hexdigest() != SHA256[name]:
        raise ValueError(f"{path} is damaged, or is not from Fashion-MNIST. Delete or replace it.")
    return np.frombuffer(content, np.uint8)
