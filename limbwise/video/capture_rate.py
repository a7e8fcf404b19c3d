"""The rate at which a recording was captured, which in slow motion is not the rate at which it plays."""

from pathlib import Path

from limbwise.errors import LimbwiseError
from limbwise.video.container import read_tags

CAPTURE_RATE_FIELD = "capture rate"
"""The video's field in which a user states it."""
_TAG = "com.android.capture.fps"
_MIN_RATE = 1
_MAX_RATE = 10_000


def parse_capture_rate(text: str) -> float:
    """Return the frames a second in such as "240" or "119,88 fps"."""
    try:
        rate = float(text.lower().strip().removesuffix("fps").removesuffix("hz").replace(",", "."))
    except ValueError:
        rate = 0
    if not _MIN_RATE <= rate <= _MAX_RATE:
        advice = f"Give the frames a second, from {_MIN_RATE} to {_MAX_RATE:,}, such as 240."
        raise LimbwiseError(f"{text!r} is no capture rate. {advice}")
    return rate


def read_capture_rate(path: Path) -> float | None:
    """Return the capture rate that a phone wrote into a video, if it did."""
    try:
        return parse_capture_rate((read_tags(path) or {}).get(_TAG, ""))
    except LimbwiseError:
        return None
