"""The models, each fetched and loaded when a job first needs it, and then kept."""

from functools import lru_cache
from pathlib import Path

from limbwise.app.jobs.runtime.results import Task
from limbwise.app.jobs.runtime.settings import ComputeDevice, ModelSettings, SamSize
from limbwise.app.library import user_models
from limbwise.core.model_header import FILE_NAME
from limbwise.models import hub
from limbwise.models.detector import PersonDetector
from limbwise.models.devices import choose_device, explain_cpu_fallback
from limbwise.models.keypoints.estimator import Estimator
from limbwise.models.keypoints.weights import load_model
from limbwise.models.sam.network import Sam
from limbwise.models.sam.segmenter import Segmenter
from limbwise.progress import Progress

_MAX_ESTIMATORS = 3


class ModelCache:
    """Loads models onto one device. Each method is a job, since it may have to download one."""

    def __init__(self, device: ComputeDevice = ComputeDevice.AUTO) -> None:
        self.device = choose_device(device)
        self._detector: PersonDetector | None = None
        self._estimators: dict[object, Estimator] = {}
        self._segmenters: dict[SamSize, Segmenter] = {}

    def estimator(self, model: str) -> Task[Estimator]:
        """Return a keypoint model, by its name or path. The last few are kept, each until its file changes."""
        model = user_models.resolve_model(model)
        file = Path(model, FILE_NAME)
        key = model, file.is_file() and file.stat().st_mtime_ns
        if not (estimator := self._estimators.pop(key, None)):
            yield Progress("Loading the keypoint model")
            estimator = Estimator((yield from load_model(model)), self.device)
        self._estimators[key] = estimator
        if len(self._estimators) > _MAX_ESTIMATORS:
            del self._estimators[next(iter(self._estimators))]  # The one that was used longest ago.
        return estimator

    def segmenter(self, size: SamSize) -> Task[Segmenter]:
        if size not in self._segmenters:
            folder = yield from hub.fetch(hub.SAM[size])
            yield Progress("Loading the mask model")
            if size not in self._segmenters:  # Another job may have loaded it while this one waited.
                self._segmenters[size] = Segmenter(Sam(folder, self.device))
        return self._segmenters[size]

    def detector(self) -> Task[PersonDetector]:
        if self._detector is None:
            folder = yield from hub.fetch(hub.DETR)
            yield Progress("Loading the person finder")
            self._detector = self._detector or PersonDetector(folder, self.device)
        return self._detector

    def load(self, settings: ModelSettings) -> Task[tuple[str, str]]:
        """Load what masks and keypoints need. Return their device's name, and why a GPU was passed over, if one was."""
        yield from self.estimator(settings.keypoints)
        yield from self.segmenter(settings.sam)
        return self.device.type, explain_cpu_fallback() if settings.device == ComputeDevice.AUTO else ""


def shared_model_cache(device: ComputeDevice = ComputeDevice.AUTO) -> ModelCache:
    """Return the cache that all of this process's jobs share. Choosing another device drops the last one's models."""
    return _cache_on(ComputeDevice(choose_device(device).type))


@lru_cache(maxsize=1)
def _cache_on(device: ComputeDevice) -> ModelCache:
    return ModelCache(device)
