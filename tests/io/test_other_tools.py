"""CVAT's, Label Studio's, OpenPose's, DeepLabCut's and SLEAP's files, laid out as each of those tools writes them."""

import json
import shutil
import sys
from xml.etree import ElementTree

import numpy as np
import PIL.Image
import pytest
import sleap_io

from limbwise.core.labels import BODY, PointState
from limbwise.io.keypoint_layouts import BODY_25
from limbwise.store.project import Project
from tests.data.clips.read_code import read_code
from tests.support.helpers import CLIP, CLIPS, export_coco, label_two_people, placed_points, read_frames, run_cli

CODES = json.loads((CLIPS / "truth.json").read_bytes())[CLIP.name]["codes"]


@pytest.fixture
def given(tmp_path):
    """A folder with a picture of 200 x 100."""
    folder = tmp_path / "a" / "b" / "given"
    folder.mkdir(parents=True)
    PIL.Image.new("RGB", (200, 100)).save(folder / "a.jpg")
    return folder


@pytest.fixture
def read(tmp_path, capfd):
    """Import into a new project, and return all its poses. `said` then holds the output."""

    def read(path, *options):
        shutil.rmtree(tmp_path / "new", ignore_errors=True)
        status = run_cli("import", tmp_path / "new", path, *options)
        read.said = "".join(capfd.readouterr())
        if status:
            assert not (tmp_path / "new").exists()
            return None
        with Project(tmp_path / "new") as project:
            return [
                pose
                for video in project.videos.all()
                for frame in sorted(project.poses.frames_in_use(video.id, proposals=True))
                for pose in project.poses.in_frame(video.id, frame)
                if not pose.is_empty
            ]

    return read


def save(path, contents):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(contents if isinstance(contents, str) else json.dumps(contents), encoding="utf-8")
    return path


def cvat(body, meta=""):
    return f'<?xml version="1.0" encoding="utf-8"?><annotations><version>1.1</version>{meta}{body}</annotations>'


def cvat_point(name, x, y, *, outside=0, occluded=0, keyframe=1):
    flags = f'keyframe="{keyframe}" outside="{outside}" occluded="{occluded}"'
    return f'<points label="{name}" {flags} points="{x},{y}"></points>'


def cvat_track(frames, task=1):
    shapes = (
        f'<skeleton frame="{frame}" keyframe="1">{cvat_point("nose", frame, 9, **flags)}</skeleton>'
        for frame, flags in frames.items()
    )
    return f'<track id="{task}" label="person" source="manual" task_id="{task}">{"".join(shapes)}</track>'


def cvat_task(number, video):
    size = "<original_size><width>320</width><height>180</height></original_size>"
    return f"<task><id>{number}</id><size>120</size><start_frame>0</start_frame>{size}<source>{video}</source></task>"


def test_cvat_pictures_give_skeletons_with_their_boxes_and_masks(given, read):
    points = (
        cvat_point("nose", 20.5, 10)
        + cvat_point("L_Knee", 22, 50, occluded=1)
        + cvat_point("left_hip", 5, 5, outside=1)
    )
    image = f"""<image id="0" name="a.jpg" width="200" height="100">
        <skeleton label="person" source="manual" group_id="1">{points}<attribute name="mood">calm</attribute></skeleton>
        <mask label="person" group_id="1" rle="1, 3, 2" left="20" top="10" width="3" height="2"/>
        <skeleton label="person" source="auto">{cvat_point("nose", 150, 10)}</skeleton>
        <box label="chair" xtl="1" ytl="1" xbr="9" ybr="9"/></image>"""
    labelled, proposed = read(save(given / "annotations.xml", cvat(image)))
    assert labelled.placed == {"nose": (20.5, 10), "left_knee": (22, 50)}
    assert labelled.state("left_knee") is PointState.OCCLUDED
    assert labelled.parts[BODY].mask.bitmap.tolist() == [[False, True, True], [True, False, False]]
    assert (labelled.points["nose"].is_label, proposed.points["nose"].is_label) == (True, False)
    assert "mood" in read.said
    assert "neither a point nor a person: 1" in read.said


def test_a_cvat_track_needs_its_video_and_its_interpolation_is_proposed(given, read):
    track = cvat_track({10: {}, 11: {"keyframe": 0}, 12: {}, 13: {"outside": 1}})
    path = save(given / "annotations.xml", cvat(track, f"<meta>{cvat_task(1, 'walk.mp4')}</meta>"))
    assert read(path) is None
    assert "--video" in read.said
    poses = read(path, "--video", CLIP)
    assert [(pose.frame, pose.points["nose"].is_label) for pose in poses] == [(10, True), (11, False), (12, True)]
    assert len({pose.track.id for pose in poses}) == 1


def test_a_cvat_project_numbers_its_frames_on_from_task_to_task(given, read):
    shutil.copy(CLIP, given / "one.mp4")
    shutil.copy(CLIPS / "h264_long_gop.mp4", given / "two.mp4")
    meta = f"<meta><project><tasks>{cvat_task(1, 'one.mp4')}{cvat_task(2, 'two.mp4')}</tasks></project></meta>"
    path = save(given / "annotations.xml", cvat(cvat_track({5: {}}) + cvat_track({127: {}}, task=2), meta))
    assert [(pose.track.video, pose.frame) for pose in read(path)] == [(1, 5), (2, 7)]
    assert [pose.frame for pose in read(path, "--video", given / "two.mp4")] == [7]


def test_xml_entities_are_refused(given, read):
    assert read(save(given / "a.xml", '<!DOCTYPE a [<!ENTITY b "c">]><annotations>&b;</annotations>')) is None
    assert "entities" in read.said


def studio_region(key, kind, name, x, y, parent=None, **more):
    size = {"original_width": 200, "original_height": 100}
    return {"id": key, "type": kind, "parentID": parent, "value": {"x": x, "y": y, kind: [name], **more}} | size


def test_label_studio_points_go_to_their_parents_and_relations(given, read):
    result = [
        studio_region("box", "rectanglelabels", "Person", 5, 5, width=20, height=80),
        studio_region("a", "keypointlabels", "nose", 10, 12.5, parent="box"),
        studio_region("b", "keypointlabels", "nose", 80, 10),
        studio_region("c", "keypointlabels", "left_knee", 82, 70),
        studio_region("c", "choices", "Occluded", 82, 70),
        {"type": "relation", "from_id": "c", "to_id": "b"},
    ]
    cancelled = {"was_cancelled": True, "result": [studio_region("d", "keypointlabels", "nose", 50, 50)]}
    task = {"data": {"img": "/data/upload/3/8a7b6c5d-a.jpg"}, "annotations": [{"result": result}, cancelled]}
    first, second = read(save(given / "project-3.json", [task]))
    assert (first.placed, first.box) == ({"nose": (20, 12.5)}, (10, 5, 50, 85))
    assert second.placed == {"nose": (160, 10), "left_knee": (164, 70)}
    assert second.state("left_knee") is PointState.OCCLUDED
    assert "could not be found" not in read.said


@pytest.mark.parametrize("address", ["/data/local-files/?d=set%201/a.jpg", "s3://bucket/a.jpg?signature=1", "a.jpg"])
def test_a_label_studio_prediction_is_a_proposal(given, read, address):
    prediction = {"model_version": "v2", "score": 0.4, "result": [studio_region("a", "keypointlabels", "nose", 50, 50)]}
    (pose,) = read(
        save(given / "a.json", [{"data": {"image": address}, "annotations": [], "predictions": [prediction]}])
    )
    assert (pose.points["nose"].score, pose.points["nose"].source.model) == (0.4, "v2")
    assert "could not be found" not in read.said


def openpose_person(x):
    values = [value for row in range(25) for value in ((x + row % 3, 10 + 6 * row, 0.8) if row != 3 else (0, 0, 0))]
    return {
        "person_id": [-1],
        "pose_keypoints_2d": values,
        "face_keypoints_2d": [],
        "hand_left_keypoints_2d": [1, 1, 1],
    }


def test_openpose_is_body_25_and_its_people_are_joined_into_tracks(given, read):
    shutil.copy(CLIP, given / "walk.mp4")
    for frame in range(4, 10):
        people = [openpose_person(40 + frame), openpose_person(250 - frame)][:: (-1) ** frame]
        save(given / f"json/walk_{frame:012d}_keypoints.json", {"version": 1.3, "people": people})
    poses = read(given / "json")
    left = [pose for pose in poses if pose.placed["nose"][0] < 160]
    assert [(pose.frame, pose.track.id) for pose in left] == [(frame, left[0].track.id) for frame in range(4, 10)]
    assert len({pose.track.id for pose in poses}) == 2
    assert left[0].placed["left_heel"][1] == 10 + 6 * BODY_25.names.index("left_heel") == 136
    assert "right_elbow" not in left[0].placed
    assert not any(name.endswith("_end") or left[0].points[name].is_label for name in left[0].placed)
    assert "hand_left_keypoints_2d" in read.said


COLLECTED = """scorer,,,me,me,me,me
bodyparts,,,nose,nose,left_knee,left_knee
coords,,,x,y,x,y
labeled-data,v,a.jpg,20.5,10,,
"""


@pytest.mark.parametrize(
    "table",
    [
        COLLECTED,
        COLLECTED.replace(",,,", ",").replace("labeled-data,v,", "labeled-data\\v\\"),
        "\ufeffMy labels\r\n" + COLLECTED.replace(",", ";").replace("20.5", "20,5").replace("\n", "\r\n"),
    ],
)
def test_deeplabcut_labels_are_read_however_they_were_saved(given, read, table):
    (pose,) = read(save(given / "CollectedData_me.csv", table))
    assert pose.placed == {"nose": (20.5, 10)}
    assert pose.points["nose"].is_label


def test_deeplabcut_results_are_proposals_in_tracks(given, read):
    shutil.copy(CLIP, given / "walk.mp4")
    rows = [
        "scorer" + ",DLC_Resnet50" * 6,
        "individuals,ind1,ind1,ind1,ind2,ind2,ind2",
        "bodyparts" + ",nose" * 6,
        "coords,x,y,likelihood,x,y,likelihood",
        "0,10,20,0.9,200,20,0.5",
        "1,11,20,0.9,-1,-1,-1",
    ]
    poses = read(save(given / "walkDLC_Resnet50_gaitMay1shuffle1_100_el.csv", "\n".join(rows)))
    found = [(pose.frame, pose.track.id, pose.placed["nose"][0], pose.points["nose"].score) for pose in poses]
    assert found == [(0, 1, 10, 0.9), (0, 2, 200, 0.5), (1, 1, 11, 0.9)]


def make_sleap_labels(video):
    skeleton, track = sleap_io.Skeleton(["nose", "left_knee"]), sleap_io.Track("walker")
    predicted = [
        sleap_io.PredictedInstance.from_numpy(
            np.array([[x, 9.0], [x, 60]]), skeleton, np.array([0.5, 0.25]), track=track
        )
        for x in (30, 40)
    ]
    corrected = sleap_io.Instance.from_numpy(
        np.array([[33, 9], [np.nan] * 2]), skeleton, track, from_predicted=predicted[0]
    )
    frames = [
        sleap_io.LabeledFrame(video, 7, [predicted[0], corrected]),
        sleap_io.LabeledFrame(video, 30, [predicted[1]]),
    ]
    return sleap_io.Labels(frames)


def test_sleap_keeps_corrections_apart_from_predictions(given, read):
    shutil.copy(CLIP, given / "walk.mp4")
    sleap_io.save_slp(make_sleap_labels(sleap_io.Video("D:/lab/walk.mp4", open_backend=False)), str(given / "a.slp"))
    first, second = read(given / "a.slp")
    assert (first.frame, second.frame, first.track) == (7, 30, second.track)
    assert [(point.place, point.score) for point in map(first.points.get, first.placed)] == [
        ((33, 9), 1),
        ((30, 60), 0.25),
    ]


def test_a_sleap_package_brings_its_pictures_in_order_and_in_colour(given, read, tmp_path):
    video = sleap_io.load_video(shutil.copy(CLIP, tmp_path / "gone.mp4").as_posix())
    sleap_io.save_slp(make_sleap_labels(video), str(given / "a.pkg.slp"), embed="all", verbose=False)
    video.close()
    (tmp_path / "gone.mp4").unlink()
    assert [pose.placed["nose"][0] for pose in read(given / "a.pkg.slp")] == [33, 40]
    with Project(tmp_path / "new") as project:
        assert list(map(read_code, read_frames(project.videos.source(1), [0, 1]))) == [CODES[7], CODES[30]]


def test_sleap_says_what_to_install(given, read, monkeypatch):
    monkeypatch.setitem(sys.modules, "sleap_io", None)
    assert read(save(given / "a.slp", "")) is None
    assert "[sleap]" in read.said


@pytest.mark.parametrize(("form", "options"), [("dlc", ()), ("sleap", ("--images",)), ("sleap", ())])
def test_an_export_that_knows_no_occlusion_comes_back_with_its_places(project, track, given, read, form, options):
    label_two_people(project, track)
    out = given / "out"
    if form == "sleap" and not options:
        out = given / "out.slp"
        shutil.copy(CLIP, given)
    assert run_cli("export", project.folder, out, "--format", form, *options) == 0
    expected = [pose.placed for frame in range(3, 9) for pose in project.poses.in_frame(1, frame, proposals=False)]
    found = [pose.placed for pose in read(out)]
    for places in (found, expected):
        places[0].pop("left_device_ankle", None)  # It is hidden until someone says that the prosthesis is worn.
    assert found == [places for places in expected if places]


def test_cvat_comes_back_with_tracks_masks_and_proposals(project, track, given, read, tmp_path):
    label_two_people(project, track)
    assert run_cli("export", project.folder, given / "out", "--format", "cvat", "--proposals") == 0
    poses = read(given / "out")
    assert len({pose.track.id for pose in poses}) == 2
    assert poses[0].mask == project.poses.for_track(project.people.track(track.id), 3).mask
    with Project(tmp_path / "new") as new:
        for proposals in (False, True):
            assert placed_points(export_coco(new, proposals)) == placed_points(export_coco(project, proposals))


def test_cvats_files_have_what_its_label_editor_and_its_reader_demand(project, track, given):
    label_two_people(project, track)
    assert run_cli("export", project.folder, given / "out", "--format", "cvat") == 0
    labels = {label["name"]: label for label in json.loads((given / "out/cvat_labels.json").read_bytes())}
    assert [label["type"] for label in labels.values()] == ["skeleton", "rectangle", "mask"]
    person = labels["person"]
    assert all(one["values"] and one["input_type"] == "text" and not one["mutable"] for one in person["attributes"])
    sublabels = [sublabel["name"] for sublabel in person["sublabels"]]
    drawing = ElementTree.fromstring(f"<svg>{person['svg']}</svg>")
    nodes = {circle.get("data-node-id"): circle.get("data-label-name") for circle in drawing.findall("circle")}
    assert list(nodes.values()) == sublabels
    assert {line.get(f"data-node-{end}") for line in drawing.findall("line") for end in ("from", "to")} <= nodes.keys()

    image = ElementTree.parse(next(given.rglob("annotations.xml"))).find("image")
    assert (image.get("id"), image.get("name")) == ("3", "frame_000003.jpg")
    assert {shape.get("label") for shape in image} == labels.keys()
    skeleton, mask = image.find("skeleton"), image.find("mask")
    assert [point.get("label") for point in skeleton.findall("points")] == sublabels
    assert all({"occluded", "outside", "points"} <= point.attrib.keys() for point in skeleton.findall("points"))
    assert [one.get("name") for one in skeleton.findall("attribute")] == [one["name"] for one in person["attributes"]]
    assert sum(map(int, mask.get("rle").split(","))) == int(mask.get("width")) * int(mask.get("height"))


@pytest.mark.parametrize(
    ("name", "contents", "kind"),
    [
        ("a.xml", "<annotation><object/></annotation>", "Pascal VOC"),
        ("a.json", [{"img": "a.jpg", "kp-1": [], "annotation_id": 1}], "JSON-MIN"),
        ("a.json", {"annolist": []}, "PoseTrack 2017"),
        ("CollectedData_me.h5", "", "import the CSV"),
        ("a.c3d", "", "limbwise gait"),
    ],
)
def test_a_file_that_is_not_read_is_named_for_what_it_is(given, read, name, contents, kind):
    for chosen in (save(given / name, contents), given):
        assert read(chosen) is None
        assert kind in read.said
        assert name in read.said
