"""Score poses in 3D, by the measures of Human3.6M and MPI-INF-3DHP."""

import numpy as np

from limbwise.arrays import Floats

_PCK_THRESHOLDS_MM = range(0, 151, 5)


def score_poses_3d(predicted: Floats, truth: Floats) -> dict[str, float]:
    """Return MPJPE and P-MPJPE in millimetres, and PCK at 150 mm and its AUC in percent.

    Both arrays are frames x joints x 3 in metres, with the pelvis first. Joints that are NaN in the truth are left out.
    """
    is_known = np.isfinite(truth[..., 0])
    predicted = predicted - predicted[:, :1]
    truth = truth - truth[:, :1]
    errors = 1000 * np.linalg.norm(predicted - truth, axis=-1)[is_known]
    aligned_errors = 1000 * np.linalg.norm(_align_procrustes(predicted, truth) - truth, axis=-1)[is_known]
    pck = [100 * float(np.mean(errors <= threshold)) for threshold in _PCK_THRESHOLDS_MM]
    return {
        "MPJPE": float(errors.mean()),
        "P-MPJPE": float(aligned_errors.mean()),
        "PCK": pck[-1],
        "AUC": sum(pck) / len(pck),
    }


def _align_procrustes(predicted: Floats, truth: Floats) -> Floats:
    """Apply to each frame the scale, rotation and shift that fit the truth best, without reflection."""
    predicted = np.where(np.isnan(truth), np.nan, predicted)
    centre = np.nanmean(truth, 1, keepdims=True)
    predicted = np.nan_to_num(predicted - np.nanmean(predicted, 1, keepdims=True))
    truth = np.nan_to_num(truth - centre)
    left, singular_values, right = np.linalg.svd(predicted.mT @ truth)
    signs = np.ones_like(singular_values)
    signs[:, -1] = np.sign(np.linalg.det(left @ right))
    scales = (singular_values * signs).sum(1) / (predicted**2).sum((1, 2))
    return np.asarray(scales[:, None, None] * predicted @ (left * signs[:, None]) @ right + centre)
