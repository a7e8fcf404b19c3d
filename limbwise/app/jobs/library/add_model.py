"""Copy a keypoint model into the user's library, in our own format."""

from limbwise.app.jobs.library.requests import AddModelRequest
from limbwise.app.jobs.runtime.results import Task
from limbwise.app.library import user_models
from limbwise.core.model_header import FILE_NAME, read_header
from limbwise.filesystem.atomic import atomic_write, output_folder
from limbwise.models.keypoints.weights import load_model
from limbwise.progress import Progress


def add_model(request: AddModelRequest) -> Task[str]:
    """Return what kind of model it turned out to be."""
    yield Progress("Reading the model")
    model = yield from load_model(user_models.resolve_model(request.source), any_hub_name=True)
    with output_folder(request.folder), atomic_write(request.folder / FILE_NAME) as partial:
        partial.write_bytes(model.to_bytes())
    return read_header(request.folder).summary
