"""Save one frame as a picture, with its skeletons and measurements drawn on it."""

from contextlib import closing

import PIL.Image

from limbwise.app.jobs.exchange.requests import SaveStillRequest
from limbwise.app.jobs.inference.face_blurrer import FaceBlurrer
from limbwise.app.jobs.runtime.results import Task
from limbwise.io.exporting.overlay import draw_poses
from limbwise.io.exporting.strokes import draw_strokes
from limbwise.io.outputs import write_file
from limbwise.progress import Progress
from limbwise.store.measurements import MeasurementTracer
from limbwise.store.project import Project


def save_still(request: SaveStillRequest) -> Task[None]:
    with Project(request.project) as project:
        source = project.videos.source(request.video)
        with write_file(request.out, [request.project, source.path]) as partial:
            yield Progress("Saving the still")
            with closing(source.open_reader()) as reader:
                picture = reader.read(request.frame)
            poses = project.poses.in_frame(request.video, request.frame)
            if request.blur_faces:
                blurrer = yield from FaceBlurrer.load()
                picture = blurrer.blur(picture, poses, source, request.frame)
            if request.with_poses:
                picture = draw_poses(picture, poses)
            strokes = MeasurementTracer(project, request.video).trace_all(request.frame, poses)
            PIL.Image.fromarray(draw_strokes(picture, strokes)).save(partial, "PNG")
