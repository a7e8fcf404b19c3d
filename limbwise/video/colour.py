"""Turn a decoded frame into the RGB that a player shows on an ordinary screen.

The HLG and PQ curves are those of ITU-R BT.2100, and HDR's reference white is that of BT.2408.
"""

from functools import cache

import cv2
import numpy as np
from av.video.frame import VideoFrame
from av.video.reformatter import Colorspace
from numpy.typing import NDArray

from limbwise.arrays import Image

# FFmpeg's numbers for a frame's tags, which are those of ITU-T H.273.
_UNSPECIFIED = 2
_BT709_PRIMARIES = 1
_PQ = 16
_HLG = 18

_MIN_HD_LONG_SIDE = 1280
_MAX_SD_SHORT_SIDE = 576
_PEAK_NITS = 1000
_WHITE_NITS = 203
_KNEE = 0.6
"""Light up to this fraction of white is left as it is. All that is brighter shares what remains."""
_SCREEN_GAMMA = 2.4
_HLG_SYSTEM_GAMMA = 1.2
_FULL_SCALE = 65535
_BT2020_LUMINANCE = np.array([[0.2627, 0.6780, 0.0593]] * 3)
"""It gives the luminance in each of three channels."""
_BT2020_TO_BT709 = np.array([[1.6605, -0.5876, -0.0728], [-0.1246, 1.1329, -0.0083], [-0.0182, -0.1006, 1.1187]])


def convert_to_rgb(frame: VideoFrame, width: int, height: int) -> Image:
    """Return the frame at this size, as height x width x RGB."""
    if frame.color_trc in (_PQ, _HLG):
        return _tone_map(frame, width, height)
    colour_space = Colorspace.ITU709 if frame.colorspace == _UNSPECIFIED and _is_high_definition(frame) else None
    return np.asarray(frame.to_ndarray(width=width, height=height, format="rgb24", src_colorspace=colour_space))


def _is_high_definition(frame: VideoFrame) -> bool:
    short_side, long_side = sorted((frame.width, frame.height))
    return long_side >= _MIN_HD_LONG_SIDE or short_side > _MAX_SD_SHORT_SIDE


def _tone_map(frame: VideoFrame, width: int, height: int) -> Image:
    """Each step is a table or a matrix on 16-bit values, in which full scale is the peak brightness."""
    signal = frame.to_ndarray(width=width, height=height, format="rgb48le")
    light = cv2.LUT(signal, _tabulate_light(frame.color_trc))
    if frame.color_trc == _HLG:  # It records the scene's light, which a screen shows with more contrast.
        gain = cv2.LUT(cv2.transform(light, _BT2020_LUMINANCE), _tabulate_hlg_gain())
        light = cv2.multiply(light, gain, scale=1 / _FULL_SCALE)
    if frame.color_primaries != _BT709_PRIMARIES:
        light = cv2.transform(light, _BT2020_TO_BT709)
    return np.asarray(cv2.LUT(light, _tabulate_screen_levels()))


def _list_levels() -> NDArray[np.float64]:
    return np.linspace(0, 1, _FULL_SCALE + 1)


def _quantise(fractions: NDArray[np.float64]) -> NDArray[np.uint16]:
    return np.asarray(np.rint(fractions.clip(0, 1) * _FULL_SCALE), np.uint16)


@cache
def _tabulate_light(transfer: int) -> NDArray[np.uint16]:
    signal = _list_levels()
    if transfer == _HLG:
        a, b, c = 0.17883277, 0.28466892, 0.55991073
        return _quantise(np.where(signal <= 0.5, signal**2 / 3, (np.exp((signal - c) / a) + b) / 12))
    m1, m2, c1, c2, c3 = 2610 / 16384, 2523 / 32, 3424 / 4096, 2413 / 128, 2392 / 128
    power = signal ** (1 / m2)
    nits = 10000 * (np.maximum(power - c1, 0) / (c2 - c3 * power)) ** (1 / m1)
    return _quantise(nits / _PEAK_NITS)


@cache
def _tabulate_hlg_gain() -> NDArray[np.uint16]:
    return _quantise(_list_levels() ** (_HLG_SYSTEM_GAMMA - 1))


@cache
def _tabulate_screen_levels() -> NDArray[np.uint8]:
    light = _list_levels() * _PEAK_NITS / _WHITE_NITS
    excess = np.maximum(light - _KNEE, 0) / (1 - _KNEE)
    # Reinhard's curve, which leaves the knee at a slope of 1 and reaches 1 at the peak.
    compressed = excess * (1 + excess / excess[-1] ** 2) / (1 + excess)
    shown = np.minimum(light, _KNEE) + (1 - _KNEE) * compressed
    return np.asarray(np.rint(255 * shown ** (1 / _SCREEN_GAMMA)), np.uint8)
