"""Checking other people's data against typed structures, and telling their faults from ours."""

from pathlib import Path

import msgspec
import pytest

from limbwise.errors import LimbwiseError
from limbwise.io.safe_read import Number, convert, parse_errors, read_text


class Pose(msgspec.Struct):
    bbox: list[Number]


def test_numbers_may_be_text_and_unknown_fields_are_ignored():
    assert convert({"bbox": ["1.5", 2], "colour": "red"}, Pose) == Pose([1.5, 2])


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        ({}, "it has no 'bbox'"),
        ({"bbox": [1, "wide"]}, "its bbox[1] is wrong (expected float, got str)"),
        ({"bbox": [float("inf")]}, "its bbox[0] is not a number that can be used"),
        ([], "it is wrong (expected object, got array)"),
    ],
)
def test_a_fault_in_the_file_is_named_with_its_place(data, cause):
    def read():
        with parse_errors(Path("a.json"), "a list of poses") as cursor:
            cursor.place = "pose 3"
            convert(data, Pose)

    with pytest.raises(LimbwiseError) as raised:
        read()
    assert str(raised.value) == f"a.json: pose 3 is not as in a list of poses: {cause}."


@pytest.mark.parametrize("bug", [TypeError, KeyError, AttributeError, IndexError, ValueError])
def test_a_bug_in_a_reader_is_not_blamed_on_the_file(bug):
    with pytest.raises(bug), parse_errors(Path("a.json"), "a list of poses"):
        raise bug


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_an_empty_file_is_no_cause_for_a_warning(tmp_path, caplog, encoding):
    """YOLO has one for each picture with nobody in it."""
    (tmp_path / "a.txt").write_bytes("".encode(encoding))
    assert (read_text(tmp_path / "a.txt"), caplog.text) == ("", "")
