"""The actions that score models and results, and save the scores."""

from limbwise.app.window.features.evaluation.controller import EvaluationController
from limbwise.app.window.shell.context import AppContext
from limbwise.app.window.shell.menus import Section
from limbwise.app.window.shell.workspaces import PanelPage


class EvaluationActions:
    """Holds the actions that the Scores panel has buttons for."""

    def __init__(self, app: AppContext, evaluation: EvaluationController, page: PanelPage) -> None:
        add = app.actions.add

        def can_score() -> bool:
            return app.has_video() and not evaluation.worker.jobs

        def score_models() -> None:
            page.open()
            evaluation.score_models()

        def score_file() -> None:
            page.open()
            evaluation.ask_for_results()

        toggle_panel = add("scores_panel", "Scores panel", page.toggle, enabled=app.has_video)
        self.score = add("score", "Score the model on the labels", score_models, enabled=can_score, short="Score")
        self.score_file = add(
            "score_results", "Score a file of results…", score_file, enabled=can_score, short="Score a file…"
        )
        self.save = add(
            "save_scores", "Save the scores…", evaluation.ask_to_save, enabled=lambda: evaluation.result, short="Save…"
        )
        app.menus.add(Section.SCORES, toggle_panel, self.score, self.score_file, self.save)
        evaluation.worker.changed.connect(app.actions.update)
