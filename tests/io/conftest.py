"""Fixtures for the tests of importing."""

import pytest

from limbwise.store.project import Project
from tests.support.helpers import export_coco, run_cli


@pytest.fixture
def import_file(tmp_path, capfd):
    """Import into one project, and return its export. `said` then holds what was printed."""

    def import_file(path, *options, proposals=False, status=0):
        assert run_cli("import", tmp_path / "project", path, *options) == status
        import_file.said = "".join(capfd.readouterr())
        if not status:
            with Project(tmp_path / "project") as project:
                return export_coco(project, proposals)
        return None

    return import_file
