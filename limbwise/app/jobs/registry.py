"""Every request that the worker accepts."""

from limbwise.app.jobs.attention.requests import AttentionByRegionRequest, AttentionRequest, FigureRequest
from limbwise.app.jobs.backup.requests import BackupRequest, CopyProjectRequest, IntegrityCheckRequest
from limbwise.app.jobs.correction.requests import PropagateRequest, QualityCheckRequest
from limbwise.app.jobs.evaluation.requests import EvaluateRequest
from limbwise.app.jobs.exchange.requests import DatasetStatsRequest, ExportRequest, ReadImportRequest, ReleaseRequest
from limbwise.app.jobs.gait.requests import GaitAnalysisRequest, GaitReportRequest, TemporalAttentionRequest
from limbwise.app.jobs.library.requests import AddModelRequest, LoadModelsRequest
from limbwise.app.jobs.merge.requests import HandOutRequest, MergePreviewRequest
from limbwise.app.jobs.tracking.requests import (
    FindPeopleRequest,
    RefreshKeypointsRequest,
    SegmentRequest,
    TrackPeopleRequest,
)
from limbwise.app.jobs.training.requests import FineTuneRequest
from limbwise.app.jobs.videos.requests import OpenFolderRequest, OpenVideoRequest, RelinkRequest, SceneCutsRequest

Request = (
    (
        OpenVideoRequest
        | OpenFolderRequest
        | RelinkRequest
        | ExportRequest
        | ReadImportRequest
        | DatasetStatsRequest
        | ReleaseRequest
        | HandOutRequest
        | MergePreviewRequest
    )
    | (
        PropagateRequest
        | QualityCheckRequest
        | SceneCutsRequest
        | AddModelRequest
        | LoadModelsRequest
        | SegmentRequest
        | FindPeopleRequest
        | TrackPeopleRequest
        | RefreshKeypointsRequest
    )
    | (
        EvaluateRequest
        | FineTuneRequest
        | AttentionRequest
        | AttentionByRegionRequest
        | FigureRequest
        | GaitAnalysisRequest
        | TemporalAttentionRequest
        | GaitReportRequest
        | BackupRequest
        | IntegrityCheckRequest
    )
    | CopyProjectRequest
)
