"""The window's features. They are registered in this order, which is also that of their tabs and buttons."""

from collections.abc import Callable

from limbwise.app.window.features.attention.feature import AttentionFeature
from limbwise.app.window.features.backup.feature import BackupFeature
from limbwise.app.window.features.bystanders.feature import BystandersFeature
from limbwise.app.window.features.correction.feature import CorrectionFeature
from limbwise.app.window.features.editing.feature import EditingFeature
from limbwise.app.window.features.evaluation.feature import EvaluationFeature
from limbwise.app.window.features.exchange.feature import ExchangeFeature
from limbwise.app.window.features.gait.feature import GaitFeature
from limbwise.app.window.features.library.feature import LibraryFeature
from limbwise.app.window.features.measuring.feature import MeasuringFeature
from limbwise.app.window.features.merge.feature import MergeFeature
from limbwise.app.window.features.navigation.feature import NavigationFeature
from limbwise.app.window.features.overview.feature import OverviewFeature
from limbwise.app.window.features.people.feature import PeopleFeature
from limbwise.app.window.features.photographs.feature import PhotographsFeature
from limbwise.app.window.features.projects.feature import ProjectsFeature
from limbwise.app.window.features.review.feature import ReviewFeature
from limbwise.app.window.features.tracking.feature import TrackingFeature
from limbwise.app.window.features.training.feature import TrainingFeature
from limbwise.app.window.features.videos.feature import VideosFeature
from limbwise.app.window.features.watching.feature import WatchingFeature
from limbwise.app.window.shell.context import AppContext

FEATURES: tuple[Callable[[AppContext], object], ...] = (
    NavigationFeature,
    TrackingFeature,
    ProjectsFeature,
    VideosFeature,
    PeopleFeature,
    BystandersFeature,
    EditingFeature,
    CorrectionFeature,
    ReviewFeature,
    MergeFeature,
    LibraryFeature,
    TrainingFeature,
    EvaluationFeature,
    AttentionFeature,
    GaitFeature,
    ExchangeFeature,
    BackupFeature,
    MeasuringFeature,
    WatchingFeature,
    OverviewFeature,
    PhotographsFeature,
)
