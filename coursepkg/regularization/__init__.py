"""Ways to keep a model from overfitting (lessons 06 and 07).

Dropout is a layer, `nn.Dropout`, and early stopping a callback, `training.EarlyStopping`.
"""

from coursepkg.regularization.augmentation import Elastic, Flip, Noise, Rotate, Shift, rotate, warp
from coursepkg.regularization.penalties import L1, L2, GaussianPrior
from coursepkg.regularization.sharing import (
    SoftWeightSharing,
    log_joint,
    mixture_pull,
    responsibilities,
)
from coursepkg.regularization.tangent import TangentPropagation, image_tangents
from coursepkg.regularization.validation import (
    cross_validate,
    k_folds,
    learning_curve,
    stratified_k_folds,
)

__all__ = [
    "L1",
    "L2",
    "Elastic",
    "Flip",
    "GaussianPrior",
    "Noise",
    "Rotate",
    "Shift",
    "SoftWeightSharing",
    "TangentPropagation",
    "cross_validate",
    "image_tangents",
    "k_folds",
    "learning_curve",
    "log_joint",
    "mixture_pull",
    "responsibilities",
    "rotate",
    "stratified_k_folds",
    "warp",
]
