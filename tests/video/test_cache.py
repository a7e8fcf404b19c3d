"""The cache that decodes ahead."""

import json
import threading
from contextlib import closing

import pytest

from limbwise.video.cache import FrameCache
from limbwise.video.source import open_source
from tests.data.clips.read_code import read_code
from tests.support.helpers import CLIP, CLIPS, finish

TRUTH = json.loads((CLIPS / "truth.json").read_bytes())


@pytest.mark.parametrize("frames_that_fit", [0.5, 1, 3, 10])
def test_the_cache_gives_the_right_frames_within_its_limit(frames_that_fit):
    frame_bytes = 320 * 180 * 3
    codes = TRUTH[CLIP.name]["codes"]
    with closing(FrameCache(finish(open_source(CLIP)), int(frames_that_fit * frame_bytes))) as cache:
        for frame, step in [*((n, 1) for n in range(30)), *((n, -1) for n in range(119, 80, -1)), (7, 0), (64, -1)]:
            assert read_code(cache.get(frame, step)) == codes[frame]
            assert cache.size_bytes <= max(1, frames_that_fit) * frame_bytes


def test_the_cache_decodes_ahead_on_another_thread(qtbot):
    threads = []
    with closing(
        FrameCache(finish(open_source(CLIP)), on_ready=lambda: threads.append(threading.get_ident()))
    ) as cache:
        assert cache.request(50) is None
        qtbot.waitUntil(lambda: cache.size_bytes > 10 * 320 * 180 * 3)
        assert cache.request(58) is not None
    assert threads
    assert threading.get_ident() not in threads
