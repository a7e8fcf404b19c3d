"""The models, each fetched and loaded when a job first needs it, and then kept."""

from pathlib import Path

from limbwise.annotation.model_file import FILE_NAME
from limbwise.app.jobs import model_library
from limbwise.app.jobs.answers import Task
from limbwise.app.jobs.messages import Choice, Device, SamSize
from limbwise.models import hub
from limbwise.models.devices import choose_device, explain_cpu_fallback
from limbwise.models.finder import Finder
from limbwise.models.keypoints.estimator import Estimator
from limbwise.models.keypoints.weights import load_model
from limbwise.models.sam.network import Sam
from limbwise.models.sam.segmenter import Segmenter
from limbwise.progress import Progress

_KEPT = 3


class Toolbox:
    def __init__(self, device: Device = Device.AUTO) -> None:
        self.device = choose_device(device)
        self._finder: Finder | None = None
        self._estimators: dict[object, Estimator] = {}
        self._segmenters: dict[SamSize, Segmenter] = {}

    def estimator(self, model: str) -> Task[Estimator]:
        """The last few are kept, each until its file changes."""
        model = model_library.resolved(model)
        file = Path(model, FILE_NAME)
        key = model, file.is_file() and file.stat().st_mtime_ns
        if not (estimator := self._estimators.pop(key, None)):
            yield Progress("Loading the keypoint model")
            estimator = Estimator((yield from load_model(model)), self.device)
        self._estimators = dict(list(self._estimators.items())[1 - _KEPT :]) | {key: estimator}
        return estimator

    def segmenter(self, size: SamSize) -> Task[Segmenter]:
        if size not in self._segmenters:
            folder = yield from hub.fetch(hub.SAM[size])
            yield Progress("Loading the mask model")
            self._segmenters[size] = self._segmenters.get(size) or Segmenter(Sam(folder, self.device))
        return self._segmenters[size]

    def finder(self) -> Task[Finder]:
        if self._finder is None:
            folder = yield from hub.fetch(hub.DETR)
            yield Progress("Loading the person finder")
            self._finder = self._finder or Finder(folder, self.device)
        return self._finder

    def load(self, choice: Choice) -> Task[tuple[str, str]]:
        """Load what masks and keypoints need. Return their device's name, and why a GPU was passed over, if one was."""
        yield from self.estimator(choice.keypoints)
        yield from self.segmenter(choice.sam)
        return self.device.type, explain_cpu_fallback() if choice.device == Device.AUTO else ""
