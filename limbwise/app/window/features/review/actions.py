"""The actions that hand labels in, and review them."""

from functools import partial

from limbwise.app.window.features.review.controller import ReviewController
from limbwise.app.window.shell.context import AppContext
from limbwise.app.window.shell.menus import Section


class ReviewActions:
    """Holds the actions that the Review tab has buttons for."""

    def __init__(self, app: AppContext, review: ReviewController) -> None:
        add = partial(app.actions.add, enabled=app.has_video)
        add_for_check = partial(app.actions.add, enabled=lambda: review.check)
        self.hand_in = add(
            "hand_in",
            "Hand in my labels for review",
            review.hand_in,
            short="Hand in my labels",
            tip="Those in this video, or in the range if there is one",
        )
        self.agree = add_for_check("agree", "Agree with this label", review.agree, short="Agree")
        self.disagree = add_for_check(
            "disagree", "Record my correction, with a comment", review.disagree, short="Corrected"
        )
        self.agreement = add("agreement", "Show agreement…", review.show_agreement, short="How often reviewers agreed…")
        app.menus.add(
            Section.REVIEW,
            self.hand_in,
            add("review", "Review a batch…", review.ask_for_batch),
            self.agree,
            self.disagree,
            add_for_check("next_check", "Next label in the batch", lambda: review.step(1)),
            add_for_check("previous_check", "Previous label in the batch", lambda: review.step(-1)),
            self.agreement,
        )
        review.changed.connect(app.actions.update)
