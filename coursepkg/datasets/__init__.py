"""Data that ships with the course. `data/README.md` gives each file's source and licence."""

from coursepkg.datasets.fashion_mnist import fashion, fashion_full
from coursepkg.datasets.images import DIGIT_READER, Images, digits, photograph
from coursepkg.datasets.recordings import recorded
from coursepkg.datasets.synthetic import arm_joints, inverse_problem, robot_arm
from coursepkg.datasets.tabular import (
    Dataset,
    ames_housing,
    auto_mpg,
    breast_cancer,
    concrete,
    engel,
    penguins,
)

__all__ = [
    "DIGIT_READER",
    "Dataset",
    "Images",
    "ames_housing",
    "arm_joints",
    "auto_mpg",
    "breast_cancer",
    "concrete",
    "digits",
    "engel",
    "fashion",
    "fashion_full",
    "inverse_problem",
    "penguins",
    "photograph",
    "recorded",
    "robot_arm",
]
