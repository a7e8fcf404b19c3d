"""Do ahead of time the slow part of what the user is likely to ask for next."""

from limbwise.app.jobs.inference.model_cache import ModelCache
from limbwise.app.jobs.inference.proposer import Proposer
from limbwise.app.jobs.inference.video_context import open_video_context
from limbwise.app.jobs.runtime.results import Task
from limbwise.app.jobs.tracking.requests import PrepareRequest
from limbwise.core.mask import Mask
from limbwise.models import hub
from limbwise.models.sam.encoder import TRACKING_SETTINGS
from limbwise.progress import Progress

_PROGRESS = Progress("Getting ready")


def prepare(request: PrepareRequest, models: ModelCache) -> Task[None]:
    """Embed the frame for a click, and then load what finding and tracking need. Nothing is downloaded for this."""
    settings = request.target.settings
    if not hub.is_downloaded(hub.SAM[settings.sam]):
        return
    proposer = yield from Proposer.load(models, settings)
    if request.expects_click:
        with open_video_context(request.target, proposer) as context:
            person = Mask()
            if request.track is not None:
                person = context.project.poses.for_track(
                    context.project.people.track(request.track), request.frame
                ).mask
            picture = context.frames.get(request.frame, step=0)
            yield _PROGRESS
            proposer.segmenter.prepare(context.frame_key(request.frame), picture, person)
    yield _PROGRESS
    if hub.is_downloaded(hub.DETR):
        yield from models.detector()
    yield _PROGRESS
    TRACKING_SETTINGS[settings.quality].choose_model(proposer.segmenter.sam)
