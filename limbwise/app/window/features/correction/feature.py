"""Plug the frames worth a look, and the spreading of corrections, into the window."""

from limbwise.app.window.features.correction.actions import CorrectionActions
from limbwise.app.window.features.correction.guide_steps import CheckingSteps
from limbwise.app.window.features.correction.mask_spreading import MaskSpreading
from limbwise.app.window.features.correction.propagation_controller import PropagationController
from limbwise.app.window.features.correction.quality_monitor import QualityMonitor
from limbwise.app.window.features.correction.suggestion_queue import SuggestionQueue
from limbwise.app.window.shell.context import AppContext
from limbwise.app.window.shell.guide import GuideStage
from limbwise.app.window.state.selection import Tool


class CorrectionFeature:
    """Holds the quality checks, the queue that N steps through, and the spreading of corrections."""

    def __init__(self, app: AppContext) -> None:
        self.propagation = PropagationController(app)
        self.mask_spreading = MaskSpreading(app, self.propagation)
        self.monitor = QualityMonitor(app)
        self.suggestions = SuggestionQueue(app, self.monitor)
        actions = CorrectionActions(app, self.suggestions, self.propagation)
        app.slots.tool_options[actions.next] = (Tool.POINTS, Tool.MOVE)
        app.guide.add_stage(GuideStage.CHECK, CheckingSteps(app, self.monitor, self.suggestions).find_step)
