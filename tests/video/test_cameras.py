"""What phones and camcorders record: HDR, interlaced video, tiled HEIC, and frames that change shape."""

import shutil

import av
import numpy as np
import PIL.Image
import pytest

from limbwise.errors import LimbwiseError
from limbwise.store.project import Project
from limbwise.video.index import mean_fps, pack_index, unpack_index
from limbwise.video.interlacing import find_second_fields
from limbwise.video.source import open_source
from tests.support.helpers import DATA, export_coco, finish, read_frames, run_cli, shared_data

CAMERAS = DATA / "cameras"
BT2020_MATRIX = BT2020_PRIMARIES = 9
PQ, HLG = 16, 18


def open_video(path):
    return finish(open_source(path))


def encode(path, frame, options=None, **tags):
    with av.open(path, "w") as file:
        stream = file.add_stream("libx264", 25, {"preset": "ultrafast", "qp": "1", **(options or {})})
        stream.width, stream.height, stream.pix_fmt = frame.width, frame.height, frame.format.name
        for tag, value in tags.items():
            setattr(stream.codec_context, tag, value)
        for _ in range(3):
            file.mux(stream.encode(frame))
            frame.pts = None
        file.mux(stream.encode())
    return open_video(path)


def make_flat_frame(width, height, yuv, pixel_format="yuv420p"):
    frame = av.VideoFrame(width, height, pixel_format)
    for plane, value in zip(frame.planes, yuv, strict=True):
        np.frombuffer(plane, np.uint8 if pixel_format == "yuv420p" else np.uint16)[:] = value
    return frame


def field_level(number):
    """Return the grey of a field of field-coded.MTS."""
    return pytest.approx((14 + 15 * number) * 255 / 219, abs=2)


@pytest.mark.parametrize(
    ("transfer", "signal", "shown"),
    [
        # BT.2408 puts an 18% grey card at 26 nits, which is 38% in both, and white at 75% in HLG and 58% in PQ.
        (HLG, (0.38, 0.38, 0.38), (108, 108, 108)),
        (PQ, (0.38, 0.38, 0.38), (108, 108, 108)),
        (HLG, (0.75, 0.75, 0.75), (233, 233, 233)),
        (PQ, (0.58, 0.58, 0.58), (233, 233, 233)),
        (HLG, (1, 1, 1), (255, 255, 255)),
        (PQ, (0, 0, 0), (0, 0, 0)),
        (PQ, (0.4634, 0.2923, 0.2322), (190, 40, 40)),
    ],
)
def test_hdr_is_tone_mapped(tmp_path, transfer, signal, shown):
    red, _, blue = signal
    luma = np.dot(signal, (0.2627, 0.6780, 0.0593))
    yuv = np.rint([64 + 876 * luma, 512 + 896 * (blue - luma) / 1.8814, 512 + 896 * (red - luma) / 1.4746])
    tags = {"color_trc": transfer, "colorspace": BT2020_MATRIX, "color_primaries": BT2020_PRIMARIES}
    source = encode(tmp_path / "a.mp4", make_flat_frame(32, 32, yuv, "yuv420p10le"), **tags)
    assert read_frames(source, [0])[0][16, 16].tolist() == pytest.approx(shown, abs=5)


@pytest.mark.parametrize("name", ["hlg.mov", "pq.mp4"])
def test_real_hdr_is_close_to_its_ordinary_copy(name):
    folder = shared_data("faults/video")
    hdr, ordinary = (read_frames(open_video(folder / file), [0])[0].astype(int) for file in (name, "sdr.mp4"))
    assert abs(hdr - ordinary).mean() < 10


@pytest.mark.parametrize(("size", "yuv"), [((1280, 720), (63, 102, 240)), ((480, 854), (81, 90, 240))])
def test_untagged_hd_is_bt709_and_smaller_video_bt601(tmp_path, size, yuv):
    source = encode(tmp_path / "red.mp4", make_flat_frame(*size, yuv))
    assert read_frames(source, [0])[0][8, 8].tolist() == pytest.approx([255, 0, 0], abs=3)


def test_two_coded_fields_are_one_frame():
    source = open_video(CAMERAS / "field-coded.MTS")
    assert (len(source.index), mean_fps(source.index)) == (6, pytest.approx(25))
    order = [4, 0, 5, 1, 2, 3, 3]
    for frame, picture in zip(order, read_frames(source, order), strict=True):
        assert picture.min() == picture.max() == field_level(2 * frame)


def test_fields_are_paired_among_whole_frames_and_after_a_lost_one():
    assert find_second_fields([0, 2, 3, 4, 6, 7], [[0, 0]], frame_ticks=2) == {3, 7}
    assert find_second_fields([0, 1, 3, 4, 5, 6, 7], [[0, 0], [4, 4], [5, 5]], frame_ticks=2) == {1, 5, 7}


@pytest.mark.parametrize(("order", "first_row"), [("tff", 0), ("bff", 1)])
def test_interlaced_video_shows_its_first_field_without_combing(tmp_path, order, first_row):
    picture = np.zeros((64, 64, 3), np.uint8)
    picture[first_row::2, 8:24] = picture[1 - first_row :: 2, 40:56] = 255  # A bar moves between the fields.
    frame = av.VideoFrame.from_ndarray(picture).reformat(format="yuv420p")
    graph = av.filter.Graph()
    buffer = graph.add_buffer(width=64, height=64, format="yuv420p", time_base="1/25")
    graph.link_nodes(buffer, graph.add("setfield", order), graph.add("buffersink")).configure()
    graph.push(frame)
    source = encode(tmp_path / "a.mp4", graph.pull(), {"flags": "+ildct"})
    (shown,) = read_frames(source, [1])
    assert len(source.index) == 3
    assert shown[:, 10:22].min() > 245
    assert shown[:, 42:54].max() < 10


def test_frames_of_another_shape_keep_it():
    source = open_video(CAMERAS / "changes-shape.ts")
    assert source.index.changes_shape
    assert unpack_index(pack_index(source.index)).keeps_shape
    for picture in read_frames(source, [6, 0, 4]):
        rows, columns = np.nonzero(picture[..., 0] > 200)
        assert (columns.min(), columns.max(), rows.min(), rows.max()) == (48, 79, 16, 47)
    assert picture[:, :40].max() == 0


def test_a_tiled_heic_is_whole_alone_and_in_a_folder(tmp_path):
    shutil.copy(CAMERAS / "tiled.HEIC", tmp_path / "IMG_2.HEIC")
    PIL.Image.new("RGB", (8, 6)).save(tmp_path / "IMG_1.avif")
    assert open_video(tmp_path).index.sizes == [[8, 6], [300, 200]]
    (picture,) = read_frames(open_video(tmp_path / "IMG_2.HEIC"), [0])
    assert picture[190, 290].tolist() == pytest.approx([232, 190, 60], abs=4)


def test_a_damaged_heic_is_refused_by_name(tmp_path):
    (tmp_path / "cut.heic").write_bytes((CAMERAS / "tiled.HEIC").read_bytes()[:2000])
    with pytest.raises(LimbwiseError, match=r"cut\.heic"):
        read_frames(open_video(tmp_path), [0])


def test_pictures_that_are_not_read_are_named(tmp_path, capsys):
    PIL.Image.new("RGB", (8, 6)).save(tmp_path / "a.jpg")
    for name in ("a.DNG", "b.DNG"):
        (tmp_path / name).write_bytes(b"raw")
    assert run_cli("frames", tmp_path, "--out", tmp_path.with_name("saved")) == 0
    assert f"Left out 1 picture of {tmp_path.name}, such as b.DNG." in capsys.readouterr().err


@pytest.fixture
def released(tmp_path):
    """A project that the release made of the three files. It has one label in each, and that frame as it was shown."""
    shutil.copytree(CAMERAS, tmp_path / "cameras")
    with Project(shutil.copytree(DATA / "format-4/cameras", tmp_path / "format-4/cameras"), writable=True) as project:
        yield project


@pytest.mark.parametrize(("video", "frame", "nose"), [(1, 8, (10, 20)), (2, 6, (25, 20)), (3, 0, (100, 50))])
def test_a_released_project_keeps_its_labels_on_the_same_pictures(released, video, frame, nose):
    (pose,) = released.poses.in_frame(video, frame)
    assert pose.placed == {"nose": nose}
    labelled_on = np.array(PIL.Image.open(released.folder / f"{frame:06d}.png"), int)
    (picture,) = read_frames(released.videos.source(video), [frame])
    rows = slice(None, None, 2 if video == 1 else 1)  # The release wove the second field in between.
    assert abs(picture[rows] - labelled_on[rows]).max() <= 1


def test_a_released_project_shows_each_field_and_keeps_its_numbers(released):
    added_again = open_video(CAMERAS / "field-coded.MTS")
    assert released.videos.add(added_again).id == 1
    source = released.videos.adopt_index(added_again)
    order = [11, 3, 2, 0, 1, 7, 8, 9]
    assert [picture.mean() for picture in read_frames(source, order)] == list(map(field_level, order))


def test_a_released_tile_gets_its_whole_picture_beside_it(released):
    whole = released.videos.add(open_video(CAMERAS / "tiled.HEIC"))
    assert [released.videos.index(video).size(0) for video in (3, whole.id)] == [(128, 128), (300, 200)]


@pytest.mark.parametrize("name", ["field-coded.MTS", "changes-shape.ts"])
def test_released_labels_never_land_on_frames_that_are_read_anew(released, tmp_path, name):
    export_coco(released)
    released.close()
    exported = released.folder.parent / "exported.json"
    for command, source in (("import", exported), ("merge", released.folder)):
        assert run_cli("add", tmp_path / command, CAMERAS / name) == 0
        assert run_cli(command, tmp_path / command, source) == 0
        with Project(tmp_path / command) as project:
            assert not project.poses.frames_in_use(1, proposals=True)
            assert [video.name for video in project.videos.all()].count(name) == 2
