"""The process that runs the window's jobs. It takes one step of one job at a time, as it is told to."""

import ctypes
import importlib
import os
import pickle
import queue
import sys
import threading
from collections.abc import Callable
from functools import lru_cache
from typing import IO, TYPE_CHECKING, Any

from limbwise.app import error_log
from limbwise.app.jobs import protocol
from limbwise.app.jobs.attention.requests import AttentionByRegionRequest, AttentionRequest, FigureRequest
from limbwise.app.jobs.backup.requests import BackupRequest, CopyProjectRequest, IntegrityCheckRequest
from limbwise.app.jobs.correction.requests import PropagateRequest, QualityCheckRequest
from limbwise.app.jobs.evaluation.requests import EvaluateRequest
from limbwise.app.jobs.exchange.requests import DatasetStatsRequest, ExportRequest, ReadImportRequest, ReleaseRequest
from limbwise.app.jobs.gait.requests import GaitAnalysisRequest, GaitReportRequest, TemporalAttentionRequest
from limbwise.app.jobs.library.requests import AddModelRequest, LoadModelsRequest
from limbwise.app.jobs.library.sample_clip import open_sample
from limbwise.app.jobs.merge.requests import HandOutRequest, MergePreviewRequest
from limbwise.app.jobs.registry import Request
from limbwise.app.jobs.runtime.results import Job
from limbwise.app.jobs.runtime.settings import ComputeDevice
from limbwise.app.jobs.tracking.requests import (
    FindPeopleRequest,
    RefreshKeypointsRequest,
    SegmentRequest,
    TrackPeopleRequest,
)
from limbwise.app.jobs.training.requests import FineTuneRequest
from limbwise.app.jobs.videos.requests import OpenFolderRequest, OpenVideoRequest, RelinkRequest, SceneCutsRequest
from limbwise.video.source import open_source

if TYPE_CHECKING:
    from limbwise.app.jobs.inference.model_cache import ModelCache

_JOBS: dict[type, str] = {
    RelinkRequest: "videos.relink.relink",
    CopyProjectRequest: "backup.copy_project.copy_project",
    ExportRequest: "exchange.export.export",
    ReadImportRequest: "exchange.read_import.read_import",
    DatasetStatsRequest: "exchange.release.count_dataset",
    ReleaseRequest: "exchange.release.make_release",
    HandOutRequest: "merge.teamwork.hand_out",
    MergePreviewRequest: "merge.teamwork.preview_merge",
    BackupRequest: "backup.maintenance.back_up",
    IntegrityCheckRequest: "backup.maintenance.check_integrity",
    PropagateRequest: "correction.propagate.propagate_labels",
    QualityCheckRequest: "correction.quality_checks.check_quality",
    SceneCutsRequest: "videos.scene_cuts.find_cuts",
    AddModelRequest: "library.add_model.add_model",
    FineTuneRequest: "training.fine_tune.fine_tune",
    OpenFolderRequest: "videos.folders.open_folder",
    EvaluateRequest: "evaluation.evaluate.evaluate",
    SegmentRequest: "tracking.segment.segment",
    FindPeopleRequest: "tracking.find_people.find_people",
    TrackPeopleRequest: "tracking.track_people.track_people",
    RefreshKeypointsRequest: "tracking.refresh.refresh_keypoints",
    AttentionRequest: "attention.inspect_track.read_attention",
    AttentionByRegionRequest: "attention.inspect_track.measure_attention_by_region",
    FigureRequest: "attention.figures.make_figure",
    GaitAnalysisRequest: "gait.analyse.analyse_track_gait",
    TemporalAttentionRequest: "gait.analyse.read_temporal_attention",
    GaitReportRequest: "gait.report.report_gait",
}
"""Each is imported when it is first asked for, so that a worker which only handles files never waits for torch."""


@lru_cache(maxsize=1)
def _toolbox(device: ComputeDevice) -> "ModelCache":
    from limbwise.app.jobs.inference.model_cache import ModelCache

    return ModelCache(device)


def _job(request: Request) -> Job[Any]:
    match request:
        case OpenVideoRequest(path):
            return open_source(path) if path else open_sample()
        case LoadModelsRequest(choice):
            return _toolbox(choice.device).load(choice)
    module, _, name = _JOBS[type(request)].rpartition(".")
    start: Callable[..., Job[Any]] = getattr(importlib.import_module(f"limbwise.app.jobs.{module}"), name)
    match request:
        case OpenFolderRequest(folder):
            return start(folder)
        case EvaluateRequest():
            return start(request, _toolbox)
        case FigureRequest():
            return start(request, _toolbox(request.device))
    target = getattr(request, "target", None)
    return start(request, _toolbox(target.settings.device)) if target else start(request)


def _give_way(entirely: bool) -> None:
    """The window goes first. Training gets only the time that nothing else wants."""
    if sys.platform == "win32":
        idle, below_normal, kernel = 0x40, 0x4000, ctypes.windll.kernel32
        kernel.SetPriorityClass(ctypes.c_void_p(-1), idle if entirely else below_normal)
        return
    os.nice(19 if entirely else 5)


def _step(order: protocol.StepOrder, jobs: dict[int, Job[Any]]) -> protocol.Reply:
    try:
        if order.cancel:
            if job := jobs.pop(order.job, None):
                job.close()
            return protocol.JobFinished(None)
        if order.request:
            jobs[order.job] = _job(order.request)
        return next(jobs[order.job])
    except StopIteration as stop:
        reply: protocol.Reply = protocol.JobFinished(stop.value)
    except Exception as error:
        reply = protocol.JobFailed(error_log.report_error(error))
    jobs.pop(order.job, None)
    return reply


def _listen(stream: IO[bytes], orders: "queue.SimpleQueue[protocol.StepOrder | None]") -> None:
    """Pass orders on. When the window is gone, give the main thread a moment to tidy up, and then end regardless."""
    try:
        while True:
            orders.put(pickle.load(stream))
    except (EOFError, pickle.UnpicklingError):
        orders.put(None)
        threading.Event().wait(protocol.GRACE_SECONDS)
        os._exit(0)


def main() -> None:
    # Replies get the real stdout to themselves, so that nothing a library prints can garble them.
    replies = os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
    _give_way(entirely=protocol.IDLE_FLAG in sys.argv)
    orders: queue.SimpleQueue[protocol.StepOrder | None] = queue.SimpleQueue()
    threading.Thread(target=_listen, args=(sys.stdin.buffer, orders), daemon=True).start()
    jobs: dict[int, Job[Any]] = {}
    try:
        while order := orders.get():
            replies.write(protocol.encode_reply(_step(order, jobs)))
            replies.flush()
    finally:
        for job in jobs.values():
            job.close()
        os._exit(0)


if __name__ == "__main__":
    main()
