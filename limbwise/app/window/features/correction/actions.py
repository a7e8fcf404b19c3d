"""The actions that go to the frames worth a look, and switch the spreading of corrections."""

from PySide6.QtGui import QAction

from limbwise.app.window.features.correction.propagation_controller import PropagationController
from limbwise.app.window.features.correction.suggestion_queue import SuggestionQueue
from limbwise.app.window.shell.context import AppContext
from limbwise.app.window.shell.menus import Section, Submenu

_STRIDES = (0, 5, 10, 15, 30, 60)


class CorrectionActions:
    """Entries in the Go and Edit menus."""

    def __init__(self, app: AppContext, suggestions: SuggestionQueue, propagation: PropagationController) -> None:
        add = app.actions.add
        self.next = add("next_doubt", "Next frame worth a look", suggestions.go_to_next, enabled=app.has_frames)
        back = add("previous_doubt", "Back to the last one", suggestions.go_back, enabled=app.has_frames)
        app.menus.add(Section.SUGGESTIONS, self.next, back)

        orders = [_add_order(app, suggestions, stride) for stride in _STRIDES]
        app.menus.add(Section.SUGGESTION_ORDER, Submenu("What is worth a look", orders))

        spread = add(
            "spread", "Spread corrections to nearby frames", propagation.toggle, checked=lambda: propagation.is_on
        )
        refine = add("refine", "Spread all labels of this video", propagation.refine, enabled=app.has_frames)
        app.menus.add(Section.PROPAGATION, spread, refine)


def _add_order(app: AppContext, suggestions: SuggestionQueue, stride: int) -> QAction:
    return app.actions.add(
        f"every_{stride}",
        f"Every {stride}th frame" if stride else "The most doubtful first",
        lambda: suggestions.set_stride(stride),
        checked=lambda: suggestions.stride == stride,
    )
