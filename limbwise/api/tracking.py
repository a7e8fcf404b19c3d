"""The main job: find the people in a video, and propose their masks and keypoints."""

from collections.abc import Iterable, Mapping
from os import PathLike, fspath
from pathlib import Path

from limbwise import user
from limbwise.api.checks import check_frames, parse_choice, parse_levels, parse_worn
from limbwise.api.project import ProjectView, open_project
from limbwise.app.cli.arguments import parse_box
from limbwise.app.cli.open_project import back_up_if_due
from limbwise.app.cli.open_video import open_video
from limbwise.app.cli.terminal import run_job
from limbwise.app.jobs.runtime.settings import ComputeDevice, ModelSettings, Quality
from limbwise.app.library import user_models
from limbwise.arrays import Box
from limbwise.core.model_header import STARTER
from limbwise.errors import LimbwiseError
from limbwise.filesystem.partials import scratch_folder


def track_video(
    video: str | PathLike[str],
    project: str | PathLike[str],
    *,
    frames: range | None = None,
    box: Box | None = None,
    at: int | None = None,
    limbs: Mapping[str, str] | None = None,
    prostheses: Iterable[str] = (),
    model: str | PathLike[str] = STARTER,
    quality: str = "fast",
    device: str = "auto",
) -> ProjectView:
    """Track everyone in a video, or one boxed person, as `limbwise annotate --project` does. No label is changed.

    Args:
        video: A video file, or a folder of pictures.
        project: The folder that keeps the proposals. It is made if it is new, and must not be open in the window.
        box: One person's left, top, right and bottom in pixels, in frame `at`, which is by default the first.
        limbs: Where each limb that is not intact ends, such as {"left_leg": "below"}.
        prostheses: The limbs that wear one. This and `limbs` describe the boxed person, or else the only one.
        model: Anything that `--model` takes.
        quality: "draft", "fast" or "best".
        device: "auto", "cpu", "cuda" or "mps".
    """
    folder = Path(project).absolute()
    anatomy = parse_levels(limbs)
    worn = parse_worn(prostheses, anatomy)
    settings = ModelSettings(
        user_models.resolve_model(fspath(model)),
        quality=parse_choice(Quality, quality),
        device=parse_choice(ComputeDevice, device),
    )
    source = open_video(Path(video), folder)
    check_frames(frames, source.index)
    frames = frames or range(len(source.index))
    at = frames.start if at is None else int(at)
    if at not in frames:
        raise LimbwiseError(f"at is {at}, which is not within {frames}.")
    checked_box = None if box is None else parse_box(",".join(map(str, box)), source, at)

    # These bring torch, which takes seconds to import and is not needed for reading a project.
    from limbwise.app.jobs.inference.model_cache import shared_model_cache
    from limbwise.app.jobs.tracking.annotate import AnnotationPlan, annotate

    back_up_if_due(folder)
    plan = AnnotationPlan(source, frames, at, settings, checked_box, anatomy, dict.fromkeys(worn), keeps_project=True)
    with scratch_folder() as scratch:
        models = shared_model_cache(settings.device)
        run_job(annotate(plan, folder, scratch / "proposals.json", user.login_name(), models))
    return open_project(folder)
