"""Writing MP4 films."""

import os
from pathlib import Path

import av
import numpy as np

from limbwise.video.source import open_source
from limbwise.video.writer import mp4_writer
from tests.support.helpers import finish, read_frames


def test_a_film_says_how_its_colours_are_stored_and_its_name_is_no_protocol(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    picture, path = np.full((32, 32, 3), (200, 60, 20), np.uint8), Path("a.mp4" if os.name == "nt" else "pipe:a.mp4")
    with mp4_writer(path, (32, 32), 30) as write:
        write(picture)
    with av.open(path.absolute()) as file:
        assert next(file.decode()).colorspace == 1
    assert np.allclose(read_frames(finish(open_source(path)), [0])[0], picture, atol=4)
