"""Reading exact frames from video files and folders of images."""

import json
import random
import shutil

import av
import numpy as np
import PIL.ExifTags
import PIL.Image
import pytest

from limbwise.errors import LimbwiseError
from limbwise.video.index import pack_index, unpack_index
from limbwise.video.source import open_source
from tests.data.clips.read_code import read_code
from tests.support.helpers import CLIP, CLIPS, finish, read_frames

TRUTH = json.loads((CLIPS / "truth.json").read_bytes())


@pytest.mark.parametrize("name", [name for name in TRUTH if TRUTH[name]["playable"]])
def test_every_frame_is_right_in_any_order(name):
    truth = TRUTH[name]
    source = finish(open_source(CLIPS / name))
    frames = list(range(truth["frame_count"]))
    assert len(source.index) == len(frames)
    assert unpack_index(pack_index(source.index)) == source.index
    assert [source.index.timestamp(frame) for frame in frames] == pytest.approx(truth["timestamps"], abs=0.0011)
    # Going backwards seeks to every frame, and the jumps also decode on over several.
    order = random.Random(0).sample(frames, len(frames) // 6) + frames[::-1] + frames + [5, 5]
    pictures = read_frames(source, order)
    assert {picture.shape for picture in pictures} == {(truth["height"], truth["width"], 3)}
    assert [read_code(picture) for picture in pictures] == [truth["codes"][frame] for frame in order]
    first_reading = {}
    assert all(np.array_equal(first_reading.setdefault(n, p), p) for n, p in zip(order, pictures, strict=True))


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("bad_empty.mp4", "empty"),
        ("bad_audio_only.mp4", "only sound"),
        ("bad_no_moov.mp4", "never finished"),
        ("nowhere.mp4", "no such file"),
        ("truth.json", "video"),
    ],
)
def test_what_cannot_be_played_is_refused_by_name(name, cause):
    with pytest.raises(LimbwiseError, match=f"{name}.*{cause}"):
        finish(open_source(CLIPS / name))


def encode(path, pictures, turn=None):
    with av.open(path, "w") as container:
        stream = container.add_stream("libx264", 25, {"bf": "2", "g": "10"})
        stream.height, stream.width = pictures[0].shape[:2]
        if turn:
            stream.set_display_rotation(**turn)
        for picture in pictures:
            container.mux(stream.encode(av.VideoFrame.from_ndarray(np.ascontiguousarray(picture), "rgb24")))
        container.mux(stream.encode())
    return path


@pytest.fixture(scope="module")
def coded():
    return read_frames(finish(open_source(CLIP)), range(30))


@pytest.mark.parametrize("name", ["raw.h264", "reordered.avi", "joined.ts"])
def test_a_file_without_usable_times_is_read_by_counting(tmp_path, coded, name):
    path = tmp_path / name
    if name == "joined.ts":
        path.write_bytes(b"".join(encode(tmp_path / "part.ts", part).read_bytes() for part in (coded[:15], coded[15:])))
        coded = [*coded[:14], *coded[15:]]  # FFmpeg calls the packet before the join corrupt, so it does not count.
    else:
        encode(path, coded)
    source = finish(open_source(path))
    order = [28, 3, 4, 17, 0, 15, 14]
    assert len(source.index) == len(coded)
    assert [read_code(picture) for picture in read_frames(source, order)] == [read_code(coded[n]) for n in order]


@pytest.mark.parametrize("degrees", [0, 90, 180, 270])
def test_a_mirrored_recording_is_shown_as_its_matrix_says(tmp_path, coded, degrees):
    stored = [np.rot90(picture[:, ::-1], -degrees // 90) for picture in coded[:3]]
    source = finish(open_source(encode(tmp_path / "selfie.mp4", stored, {"degrees": degrees, "hflip": True})))
    assert read_code(read_frames(source, [2])[0]) == read_code(coded[2])


@pytest.mark.parametrize("name", ["take: 1 %d.mp4", "歩行.MP4", "-x.mp4"])
def test_an_odd_name_is_just_a_name(tmp_path, monkeypatch, name):
    monkeypatch.chdir(tmp_path)
    shutil.copy(CLIP, name)
    assert len(finish(open_source(type(CLIP)(name))).index) == 120


def test_a_folder_is_read_in_natural_order_and_upright(tmp_path, coded):
    for picture, name in zip(coded, ["img1.PNG", "IMG2.jpeg", "img10.JPG", "img11.tif", "img100.webp"], strict=False):
        exif = PIL.Image.Exif()
        exif[PIL.ExifTags.Base.Orientation] = 6
        PIL.Image.fromarray(np.rot90(picture)).save(tmp_path / name, exif=exif)
    for litter in ("._img1.PNG", "Thumbs.db", "notes.txt"):
        (tmp_path / litter).write_text("not a picture")
    source = finish(open_source(tmp_path))
    assert [source.index.size(frame) for frame in range(len(source.index))] == [(320, 180)] * 5
    assert list(map(read_code, read_frames(source, range(5)))) == list(map(read_code, coded[:5]))


def test_sixteen_bit_grey_keeps_its_shades(tmp_path):
    PIL.Image.fromarray(np.full((4, 4), 0x8000, np.uint16)).save(tmp_path / "a.png")
    assert read_frames(finish(open_source(tmp_path / "a.png")), [0])[0].tolist() == np.full((4, 4, 3), 128).tolist()


def test_a_folder_names_what_is_wrong(tmp_path):
    with pytest.raises(LimbwiseError, match="holds no"):
        finish(open_source(tmp_path))
    (tmp_path / "broken.jpg").write_text("text")
    with pytest.raises(LimbwiseError, match=r"broken\.jpg"):
        finish(open_source(tmp_path))
    PIL.Image.new("1", (20000, 2)).save(tmp_path / "broken.jpg", "PNG")
    with pytest.raises(LimbwiseError, match="limit"):
        finish(open_source(tmp_path))


@pytest.mark.parametrize(("colour_space", "colour_range"), [(1, 2), (1, 1), (6, 1)])
def test_colours_are_read_as_the_file_says(tmp_path, colour_space, colour_range):
    """FFmpeg calls BT.709 1, and BT.601 6. It calls the limited range 1, and the full range 2."""
    picture = np.full((32, 32, 3), (200, 60, 20), np.uint8)
    with av.open(tmp_path / "a.mp4", "w") as file:
        stream = file.add_stream("libx264", 30)
        stream.width = stream.height = 32
        stream.codec_context.colorspace, stream.codec_context.color_range = colour_space, colour_range
        as_stored = {"dst_colorspace": "ITU709" if colour_space == 1 else "ITU601", "dst_color_range": colour_range}
        file.mux(stream.encode(av.VideoFrame.from_ndarray(picture).reformat(format="yuv420p", **as_stored)))
        file.mux(stream.encode())
    assert np.allclose(read_frames(finish(open_source(tmp_path / "a.mp4")), [0])[0], picture, atol=4)
