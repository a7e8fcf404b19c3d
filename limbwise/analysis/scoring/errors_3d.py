"""The errors of poses in 3D. All take frames x joints x 3 in metres, and leave out joints that the truth lacks."""

import numpy as np

from limbwise.arrays import Floats


def score_poses_3d(found: Floats, truth: Floats) -> dict[str, float]:
    """Return MPJPE and P-MPJPE in mm, and PCK at 150 mm and its AUC in percent. The first joint is the pelvis."""
    has = np.isfinite(truth[..., 0])
    found, truth = found - found[:, :1], truth - truth[:, :1]
    errors, aligned = (1000 * np.linalg.norm(one - truth, axis=-1)[has] for one in (found, _aligned(found, truth)))
    within = [100 * float(np.mean(errors <= limit)) for limit in range(0, 151, 5)]
    return {"MPJPE": float(errors.mean()), "P-MPJPE": float(aligned.mean()), "PCK": within[-1], "AUC": sum(within) / 31}


def _aligned(found: Floats, truth: Floats) -> Floats:
    """Apply each frame's best scale, rotation and shift, without reflection."""
    found, middle = found + 0 * truth, np.nanmean(truth, 1, keepdims=True)
    found, truth = np.nan_to_num(found - np.nanmean(found, 1, keepdims=True)), np.nan_to_num(truth - middle)
    left, values, right = np.linalg.svd(found.mT @ truth)
    signs = np.ones_like(values)
    signs[:, -1] = np.sign(np.linalg.det(left @ right))
    scales = (values * signs).sum(1) / (found**2).sum((1, 2))
    return np.asarray(scales[:, None, None] * found @ (left * signs[:, None]) @ right + middle)
