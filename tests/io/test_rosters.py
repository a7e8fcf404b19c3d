"""Rosters: as spreadsheets save them, what they change, and what is refused."""

import datetime
from pathlib import Path

import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from limbwise.core.anatomy import Anatomy, Level
from limbwise.core.roster import RosterEntry
from limbwise.core.skeleton import Limb
from limbwise.errors import LimbwiseError
from limbwise.io.formats.roster import read_roster
from limbwise.io.safe_read import read_text
from tests.support.helpers import run_cli

DATA = Path(__file__).parents[1] / "data" / "rosters"
BELOW = Anatomy.from_levels([(Limb.LEFT_LEG, Level.BELOW)])


@pytest.fixture
def read(tmp_path):
    def read(text, encoding="utf-8"):
        (tmp_path / "roster.csv").write_text(text, encoding=encoding, newline="")
        return read_roster(tmp_path / "roster.csv")

    return read


def anatomies(project):
    return {person.name: person.anatomy for person in project.people.everyone()}


@pytest.mark.parametrize(
    "text",
    [
        "name,left_leg,right_arm,gender\nPerson 1,below,,female\nP-2,,no limb,\n",
        "\ufeffCohort 4, spring\r\n\r\nPseudonym;Left Leg;RIGHT-ARM;Gender\r\n"
        " person 1 ;Transtibial;intact;female\r\n;;;\r\nP-2;;At shoulder\r\n",
        'ID\tgender\tleft leg\tright arm\n"Person 1"\tfemale\tBelow knee\t\nP-2\t\t\tthrough shoulder',
        "Study ID,Left leg level,Upper limb (R),Gender\nPerson 1,Transtibial amputation,,female\nP-2,,no limb,\n",
        "id,left leg,gender\nPerson 1,below,female\nid,right arm\nP-2,no limb\n",
    ],
)
def test_a_roster_sets_anatomies_however_it_was_saved(project, track, read, text):
    project.labelling("A").place_point(track, 0, "nose", (1, 2))
    assert project.people.apply_roster(read(text), "test") == 1
    assert anatomies(project) == {"Person 1": BELOW, "P-2": Anatomy.from_levels([(Limb.RIGHT_ARM, Level.NONE)])}
    assert project.people.fields(1) == {"gender": "female"}
    project.history.undo()
    assert anatomies(project) == {"Person 1": Anatomy()}


@pytest.mark.parametrize("name", ["excel.xlsx", "utf-16.txt", "windows-1252.csv"])
def test_what_excel_saves_is_read(name):
    assert read_roster(DATA / name) == [
        RosterEntry("Zoë", {Limb.LEFT_LEG: Level.BELOW}, {"notes": "Müller’s clinic"}),
        RosterEntry("P-2", {Limb.LEFT_LEG: Level.ABOVE}, {"notes": "x"}),
    ]


@given(st.text("abZëéñøåßÇ’", min_size=1, max_size=8), st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252"]))
def test_western_names_survive_each_encoding(read, name, encoding):
    name = f"Jo{name}n"
    assert read(f"id;left leg\r\n{name};below\r\n", encoding)[0].name == name


@pytest.mark.parametrize("name", ["张伟", "प्रिया", "محمد", "P№7 ★", "Łódź"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_other_scripts_survive_unicode(read, name, encoding):
    assert read(f"id,left leg\n{name},below\n", encoding)[0].name == name


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_other_text_files_are_decoded_as_rosters_are(tmp_path, encoding):
    header = "PathFileType\t4\t(X/Y/Z)\tC:\\Müller\\walk.trc"
    (tmp_path / "walk.trc").write_text(header, encoding=encoding)
    assert read_text(tmp_path / "walk.trc") == header


def test_a_workbook_is_read_as_excel_shows_it(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Read me first"])
    first, second, hidden = (book.create_sheet() for _ in range(3))
    for row in (["Cohort"], [], ["ID", "Left leg", "Right leg", "Born"], [7, "below", None, datetime.date(1980, 2, 1)]):
        first.append(row)
    first["A4"].number_format = "000"
    first.merge_cells("B4:C4")
    for sheet, name in ((second, 8), (hidden, 9)):
        sheet.append(["ID", "Left arm"])
        sheet.append([name, "above"])
    hidden.sheet_state = "hidden"
    book.save(tmp_path / "roster.XLSX")
    assert read_roster(tmp_path / "roster.XLSX") == [
        RosterEntry("007", {Limb.LEFT_LEG: Level.BELOW, Limb.RIGHT_LEG: Level.BELOW}, {"born": "1980-02-01"}),
        RosterEntry("8", {Limb.LEFT_ARM: Level.ABOVE}, {}),
    ]


def test_a_workbook_that_cannot_be_read_is_refused_with_the_cause(tmp_path):
    book = openpyxl.Workbook()
    book.active["XFD1048576"] = "stray"
    book.save(tmp_path / "vast.xlsx")
    (tmp_path / "cut.xlsx").write_bytes((DATA / "excel.xlsx").read_bytes()[:2000])
    for name, cause in (("vast.xlsx", "past the limit"), ("cut.xlsx", "cannot be read as"), ("a.xls", "Save it as")):
        with pytest.raises(LimbwiseError, match=cause):
            read_roster(tmp_path / name)


def test_a_second_roster_changes_only_the_limbs_that_it_fills(tmp_path, capfd):
    for text in ("id,left leg,right leg\nA,below,above\n", "id,left arm,left leg,right leg\nA,below,,intact\n"):
        (tmp_path / "roster.csv").write_text(text)
        assert run_cli("roster", tmp_path / "project", tmp_path / "roster.csv") == 0
    assert capfd.readouterr().out.splitlines()[-1] == "A: Left arm below elbow, left leg below knee"


@pytest.mark.parametrize("header", ["ID,Name", "Participant ID,Name", "participant,NAME"])
def test_the_id_is_the_pseudonym_and_the_name_a_field(read, header):
    (entry,) = read(f"{header},left leg\nP-1,Jane Doe,below\n")
    assert (entry.name, entry.fields) == ("P-1", {"name": "Jane Doe"})


def test_someone_who_goes_under_their_real_name_is_given_the_id(project, read):
    project.people.apply_roster(read("name,left leg\nJane Doe,below\n"), "A")
    with pytest.raises(LimbwiseError, match="several people called Jane Doe"):
        project.people.apply_roster(read("id,name,left arm\nP-1,Jane Doe,intact\nP-2,Jane Doe,below\n"), "A")
    assert project.people.apply_roster(read("id,name,left arm\nP-1,Jane Doe,intact\n"), "A") == 0
    assert anatomies(project) == {"P-1": BELOW}


def test_notes_that_add_no_level_are_fields(read):
    (entry,) = read('id,left leg,skin,seen by,notes\nA,below,intact,AK,"Transtibial since 2019,\npain at hip"\n')
    assert entry.fields == {"skin": "intact", "seen by": "AK", "notes": "Transtibial since 2019,\npain at hip"}


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("name,left_arm\nA,transtibial", "line 2: 'transtibial' is no level of the left arm"),
        ("name,left_arm\nA,None", "could mean no limb or no difference"),
        ("name,left_arm\nA,below\na,above", "a second time"),
        ("name,left_arm\nA,below,extra", "line 2 does not have"),
        ("name,left_arm,age\nA,below,30\nTotal,,30", "says nothing of Total"),
        ("who,what\nA,below", "no header row"),
        ("name,left leg,Other leg\nA,intact,transtibial", "column 'Other leg' is not understood"),
        ("name,left leg,Rigth leg\nA,intact,below", "column 'Rigth leg' is not understood"),
        ("name,left leg,Right side\nA,intact,BKA", "column 'Right side' is not understood"),
        ("name,left leg,Notes\nA,below,also right trans-radial", "column 'Notes' is not understood"),
        ("name,left leg,\nA,intact,above", "column 3, which has no title"),
        ("name,left leg,Left leg level\nA,intact,above", "two columns for the same thing"),
        ('name,left leg,notes\nA,below,"tall\nB,above,x\n', "line 2 opens a quote"),
        ('name,left leg,notes,right leg\nA,below,"tall,above', "line 2 opens a quote"),
        ('name,left leg,notes\nA,below,"tall\nB,above,5 ft 10"\nC,below,x', "line 2 opens a quote"),
        ("Patient ID,Name,left leg\n17,Jane Doe,below", "call the right column 'pseudonym'"),
    ],
)
def test_a_doubtful_roster_is_refused_and_changes_nothing(tmp_path, capfd, text, cause):
    (tmp_path / "roster.csv").write_text(text)
    assert run_cli("roster", tmp_path / "project", tmp_path / "roster.csv") == 1
    assert cause in capfd.readouterr().err
    assert not (tmp_path / "project").exists()
