"""The guide's step that settles the selected person's anatomy."""

from limbwise.app.window.features.people.anatomy_controller import AnatomyController
from limbwise.app.window.shell.context import AppContext
from limbwise.app.window.shell.guide import GuideStep


def find_anatomy_step(app: AppContext, anatomy: AnatomyController) -> GuideStep | None:
    """Offer the suggested anatomy, or four whole limbs if the model sees no limb difference."""
    pose = app.selection.pose
    if not pose:
        return None
    name = pose.track.name
    if anatomy.suggest():
        hint = f"Compare {name} with what is suggested on the right. Confirm it, or correct the body diagram."
        return GuideStep("Confirm the anatomy", hint, anatomy.confirm_suggestion)
    if pose.track.anatomy.declared:
        return None
    hint = f"No limb difference is suggested for {name}. If they have one, click the body diagram where the limb ends."
    return GuideStep("Confirm four whole limbs", hint, anatomy.declare_intact)
