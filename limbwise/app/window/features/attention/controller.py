"""Keep the selected person's attention at hand, frame by frame, and what is chosen of it."""

from pathlib import Path
from typing import Any

import numpy as np
from PySide6.QtCore import QObject, Signal

from limbwise.analysis.attention import colour_scale
from limbwise.analysis.attention.maps import Attention
from limbwise.analysis.attention.regions import AttentionByRegion
from limbwise.analysis.attention.selection import MEAN, HeadChoice
from limbwise.app.jobs.attention.requests import AttentionByRegionRequest, AttentionRequest, AttentionResult
from limbwise.app.library import user_models
from limbwise.app.window.canvas.heatmap import HeatmapOverlay
from limbwise.app.window.shell.context import AppContext
from limbwise.app.window.state.latest_request import LatestRequest
from limbwise.app.window.state.worker_client import JobHandle
from limbwise.core.labels import PointProposal
from limbwise.core.skeleton import NAMES, STANDS_IN_FOR

OUTPUT = 0
"""In place of a layer: the output heatmap."""


class AttentionController(QObject):
    """One request is under way at a time, so that stepping quickly piles nothing up."""

    read = Signal()
    """There is another answer, or none."""
    chosen = Signal()
    heatmap_changed = Signal(object)

    def __init__(self, app: AppContext) -> None:
        super().__init__()
        self._app = app
        self.is_on, self.keypoint, self.remark = False, "left_knee", ""
        self.layer: int | None = None
        self.head: HeadChoice = MEAN
        self.rival: str | None = None
        self.models: tuple[str, ...] = ()
        self.answer: AttentionResult | None = None
        self.shares: tuple[int, AttentionByRegion] | None = None
        """With its track."""
        self._asked: object = None
        self._answered: object = None
        self._wanted: tuple[object, AttentionRequest] | None = None
        """What identifies the answer that should be on show, and the request for it."""
        self._latest = LatestRequest(app.workers.models, self._make_job)
        app.selection.changed.connect(self._follow)
        app.state.video_changed.connect(self._forget)
        app.inference.settings_changed.connect(self._follow)

    @property
    def attentions(self) -> list[Attention]:
        return self.answer.attentions if self.answer else []

    @property
    def top(self) -> float:
        """Of the colour scale, which all layers and both models share."""
        known = [one for one in self.attentions if self.keypoint in one.keypoints]
        return max((colour_scale.peak_attention([one], [self.keypoint], self.head_in(one)) for one in known), default=1)

    def layer_in(self, attention: Attention) -> int:
        return min(self.layer or attention.layers, attention.layers)

    def head_in(self, attention: Attention) -> HeadChoice:
        return MEAN if isinstance(self.head, int) and self.head > attention.heads else self.head

    def switch(self, is_on: bool) -> None:
        self.is_on, self._asked = is_on, None
        self._follow()

    def choose(self, **choices: object) -> None:
        """Set the `keypoint`, `layer`, `head` or `rival`."""
        vars(self).update(choices)
        app, pose = self._app, self._app.selection.pose
        if "keypoint" in choices and pose:
            app.selection.select(pose.track.id, self.keypoint if self.keypoint in pose.points else None)
        self._follow()
        self.chosen.emit()

    def step_layer(self, step: int) -> None:
        """Go through the layers and the output, in a ring."""
        if layers := max((attention.layers for attention in self.attentions), default=0):
            current = layers if self.layer is None else self.layer
            self.choose(layer=(current + step) % (layers + 1))

    def light(self, attention: Attention | None = None, *tokens: int) -> None:
        """Mark these keypoints and patches on the canvas, over the chosen map."""
        self.heatmap_changed.emit(self._glow(attention, tokens))

    def measure(self) -> None:
        def keep(shares: AttentionByRegion) -> None:
            self.shares = (track or 0, shares) if self._app.inference.video_ref() == target else None
            self.chosen.emit()

        target, track = self._app.inference.video_ref(), self._app.selection.track_id
        if target and track and self.models:
            self._app.workers.models.submit(
                JobHandle("Measuring attention", AttentionByRegionRequest(target, track, self.models[0]), on_done=keep)
            )

    def _follow(self) -> None:
        app, pose, picture = self._app, self._app.selection.pose, self._app.player.picture
        self._wanted = None
        if not self.is_on:
            self.heatmap_changed.emit(None)
            return
        point = STANDS_IN_FOR.get(app.selection.point or "", app.selection.point)
        if point and point != self.keypoint and point in (self.attentions[0].keypoints if self.attentions else NAMES):
            self.keypoint = point
            self.chosen.emit()
        target = self._app.inference.video_ref()
        if not (pose and pose.box and target and app.state.project and picture is not None):
            self.answer, self._asked, self._answered, self.remark = (
                None,
                None,
                None,
                "Select someone who is in this frame.",
            )
            self.read.emit()
        else:
            proposals = app.state.project.poses.point_proposals(pose.track.id, pose.frame).values()
            self.models = (self._maker(list(proposals)), *filter(None, [self.rival]))
            wanted = target.video, pose.track.id, pose.frame, pose.box, pose.area, self.models
            self._wanted = wanted, AttentionRequest(target, pose.track.id, pose.frame, picture, self.models)
            self._latest.request()
            if wanted != self._answered:
                self.heatmap_changed.emit(None)
                return
        self.light()

    def _maker(self, proposals: list[PointProposal]) -> str:
        assert self._app.state.project
        maker, usual = (
            user_models.find_proposing_model(self._app.state.project, proposals),
            self._app.inference.settings.keypoints,
        )
        cause = (
            "The model that proposed this pose is not on this computer" if proposals else "No model proposed this pose"
        )
        self.remark = f"{Path(maker).name} proposed this pose." if maker else f"{cause}, so this is {Path(usual).name}."
        return maker or usual

    def _make_job(self) -> JobHandle[Any] | None:
        if self._wanted is None or self._wanted[0] == self._asked:
            return None
        wanted, request = self._wanted

        def keep(answer: AttentionResult) -> None:
            self.answer, self._answered = answer, wanted
            self.read.emit()
            self._follow()

        self._asked = wanted
        return JobHandle("Reading attention", request, urgent=True, on_done=keep)

    def _forget(self) -> None:
        self.shares = None

    def _glow(self, lit: Attention | None, tokens: tuple[int, ...]) -> HeatmapOverlay | None:
        if not (self.is_on and self.attentions and self.keypoint in (one := self.attentions[0]).keypoints):
            return None
        if self.layer == OUTPUT or not one.layers:
            levels, matrix = one.heatmap(self.keypoint).clip(0) ** 0.5, one.heatmap_to_picture
        else:
            levels = colour_scale.scale_sqrt(one, self.keypoint, self.layer_in(one), self.head_in(one), self.top)
            matrix = one.patch_to_picture
        points, patches = {}, []
        for token in tokens if lit else ():
            assert lit
            if token < len(lit.keypoints):
                if (pose := self._app.selection.pose) and (name := lit.keypoints[token]) in pose.points:
                    points[name] = pose.placed.get(name) or (float(lit.places[token, 0]), float(lit.places[token, 1]))
            else:
                patches.append(lit.corners(*divmod(token - len(lit.keypoints), lit.grid[1])))
        return HeatmapOverlay(colour_scale.apply_colour_map(np.asarray(levels)), matrix, points, patches)
