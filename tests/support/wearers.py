"""Made-up proposals of a model that has learned prostheses."""

from limbwise.core.anatomy import BLADE, Anatomy, Level
from limbwise.core.labels import BODY, LIMB_MASK_PREFIX, MaskProposal, PointProposal
from limbwise.core.skeleton import FULL_SKELETON, Limb
from limbwise.store.db.history import Step
from limbwise.store.tables.proposals import Proposals
from tests.support.helpers import rectangle_mask


def make_wearer(limb=Limb.LEFT_LEG, level=Level.BELOW, kind=BLADE, hidden=()):
    """Return all 41 points in a column and each limb's mask. With no `kind`, the limb wears nothing."""
    worn = {one: one is limb and kind is not None for one in Limb}
    present = Anatomy.from_levels([(limb, level)]).placeable_points(worn, {limb: kind})
    points = {
        name: PointProposal(
            (60.0, 20.0 + 3 * row), 0.9, 0.9 if name in present else 0.1, "made-up", 0.2 if name in hidden else 0.8
        )
        for row, name in enumerate(FULL_SKELETON)
    }
    masks = {
        one: MaskProposal(rectangle_mask(70 + 5 * row, 100, 74 + 5 * row, 160), 0.9, f"{LIMB_MASK_PREFIX}made-up")
        for row, one in enumerate(Limb)
    }
    return Proposals({BODY: MaskProposal(rectangle_mask(40, 10, 90, 150), 0.8, "made-up"), **masks}, points)


WHOLE_BODIED = make_wearer(level=Level.INTACT, kind=None)


def propose_poses(project, track, poses):
    """Propose these poses in the first frames, and return the track as it then is."""
    run = project.start_run(Step("Track", track.video))
    for frame, proposals in enumerate(poses):
        run.propose(track.id, frame, proposals)
    run.finish()
    return project.people.track(track.id)
