"""Jump between the selected person's labelled frames."""

import numpy as np

from limbwise.app.window.shell.context import AppContext
from limbwise.store.tables.poses import Coverage


def go_to_labelled(app: AppContext, direction: int) -> None:
    """Go to the next labelled frame if `direction` is 1, or the previous if it is -1. If there is none, stay."""
    coverage = app.state.coverage.get(app.selection.track_id or 0)
    labelled = [] if coverage is None else np.flatnonzero(coverage == Coverage.LABELLED).tolist()
    current = app.player.wanted
    app.player.go(next((frame for frame in labelled[::direction] if (frame - current) * direction > 0), current))
