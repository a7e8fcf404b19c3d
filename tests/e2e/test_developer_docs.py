"""The pages for developers name only files, classes and packages that exist."""

import ast
import re
from collections import Counter
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
PACKAGE = ROOT / "limbwise"
ARCHITECTURE = ROOT / "docs" / "architecture.md"
PAGES = [ROOT / "CONTRIBUTING.md", ARCHITECTURE, *sorted(ROOT.glob("docs/decisions/*.md"))]
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


@pytest.fixture(scope="module")
def class_counts():
    """How many modules define a public class of each name."""
    modules = [ast.parse(path.read_bytes()) for path in PACKAGE.rglob("*.py")]
    names = [node.name for module in modules for node in module.body if isinstance(node, ast.ClassDef)]
    return Counter(name for name in names if not name.startswith("_"))


@each_page
def test_every_path_exists(page):
    paths = re.findall(r"`([a-z0-9_]+/[a-z0-9_./-]*)`", page.read_text("utf-8"))
    assert [path for path in paths if not (PACKAGE / path).exists() and not (ROOT / path).exists()] == []


@each_page
def test_every_class_exists(page, class_counts):
    names = set(re.findall(r"`((?:[A-Z][a-z]+)+)`", page.read_text("utf-8")))
    assert names - class_counts.keys() - {"User", "ProjectUpdate"} == set()


@each_page
def test_every_linked_file_exists(page):
    files = re.findall(r"\]\((?!https:)([^)#]+)", page.read_text("utf-8"))
    assert [file for file in files if not (page.parent / file).exists()] == []


def test_the_architecture_names_each_package_and_feature():
    words = set(re.findall(r"(\w+)[/`]", ARCHITECTURE.read_text("utf-8")))
    patterns = ("*", "*/*", "app/*/*", "app/window/features/*")
    packages = {path.parent.name for pattern in patterns for path in PACKAGE.glob(f"{pattern}/__init__.py")}
    assert packages - words == set()


def test_no_two_classes_share_a_name(class_counts):
    assert [name for name, count in class_counts.items() if count > 1] == []
