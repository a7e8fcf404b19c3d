"""Keep the selected person's attention maps up to date, and hold the choice of keypoint, layer and head."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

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
from limbwise.arrays import Box, Floats
from limbwise.core.labels import Point2D
from limbwise.core.pose import Pose
from limbwise.core.skeleton import BENCHMARK_SKELETON, STANDS_IN_FOR
from limbwise.store.project import Project

OUTPUT_LAYER = 0
"""Stands for the model's output heatmap. Its attention layers count from 1."""


@dataclass(frozen=True)
class _Inputs:
    """What the attention maps depend on. While these stay the same, the maps are not read again."""

    video_id: int
    track_id: int
    frame: int
    box: Box
    area: float | None
    models: tuple[str, ...]


class AttentionController(QObject):
    """Reads attention in the model worker, one request at a time, so that stepping quickly piles nothing up.

    Attributes:
        is_active: Whether the Attention tab is open. Nothing is read otherwise.
        layer: The chosen layer, `OUTPUT_LAYER`, or None for each model's last.
        comparison_model: A second model to show beside the one that proposed the pose.
        models: The models being shown, with that proposer first.
        answer: Their attention in the frame that was read last.
        remark: A line on which model is shown, or why none is.
    """

    answer_changed = Signal()
    choice_changed = Signal()
    heatmap_changed = Signal(object)
    """The `HeatmapOverlay` for the canvas, or None."""

    def __init__(self, app: AppContext) -> None:
        super().__init__()
        self._app = app
        self.is_active = False
        self.keypoint = "left_knee"
        self.layer: int | None = None
        self.head: HeadChoice = MEAN
        self.comparison_model: str | None = None
        self.models: tuple[str, ...] = ()
        self.answer: AttentionResult | None = None
        self.remark = ""
        self._regions: AttentionByRegion | None = None
        self._regions_track_id: int | None = None
        self._wanted: tuple[_Inputs, AttentionRequest] | None = None
        self._requested: _Inputs | None = None
        self._answered: _Inputs | None = None
        self._latest = LatestRequest(app.workers.models, self._make_job)
        app.selection.changed.connect(self._update)
        app.inference.settings_changed.connect(self._update)
        app.state.video_changed.connect(self._forget_regions)

    @property
    def attentions(self) -> list[Attention]:
        """One for each model."""
        return self.answer.attentions if self.answer else []

    @property
    def keypoints(self) -> Sequence[str]:
        """Those that can be chosen."""
        return self.attentions[0].keypoints if self.attentions else BENCHMARK_SKELETON.names

    @property
    def scale_top(self) -> float:
        """The top of the colour scale that all layers and models share, in multiples of even attention."""
        peaks = [
            colour_scale.peak_attention([attention], [self.keypoint], self.head_for(attention))
            for attention in self.attentions
            if self.keypoint in attention.keypoints
        ]
        return max(peaks, default=1)

    @property
    def regions(self) -> AttentionByRegion | None:
        """Attention by region over the whole clip, if it was measured for the selected track."""
        return self._regions if self._regions_track_id == self._app.selection.track_id else None

    def layer_for(self, attention: Attention) -> int:
        """Return the chosen layer, or this model's last if it has no such layer."""
        return min(self.layer or attention.layers, attention.layers)

    def head_for(self, attention: Attention) -> HeadChoice:
        """Return the chosen head, or the mean if this model has no such head."""
        return MEAN if isinstance(self.head, int) and self.head > attention.heads else self.head

    def set_active(self, is_active: bool) -> None:
        self.is_active = is_active
        self._requested = None
        self._update()

    def choose(self, *, keypoint: str | None = None, layer: int | None = None, head: HeadChoice | None = None) -> None:
        """Change the choices that are given. A keypoint is selected on the canvas too."""
        if layer is not None:
            self.layer = layer
        if head is not None:
            self.head = head
        if keypoint is not None:
            self.keypoint = keypoint
            if pose := self._app.selection.pose:
                self._app.selection.select(pose.track.id, keypoint if keypoint in pose.points else None)
        self._update()
        self.choice_changed.emit()

    def compare_with(self, model: str | None) -> None:
        self.comparison_model = model
        self._update()
        self.choice_changed.emit()

    def step_layer(self, step: int) -> None:
        """Go round the layers and the output."""
        if layer_count := max((attention.layers for attention in self.attentions), default=0):
            current = layer_count if self.layer is None else self.layer
            self.choose(layer=(current + step) % (layer_count + 1))

    def highlight_tokens(self, attention: Attention, tokens: Sequence[int]) -> None:
        """Mark these tokens of a model on the canvas. Keypoints come first among its tokens, and then patches."""
        pose = self._app.selection.pose
        points: dict[str, Point2D] = {}
        patches = []
        for token in tokens:
            if token >= len(attention.keypoints):
                patch_row, patch_column = divmod(token - len(attention.keypoints), attention.grid[1])
                patches.append(attention.corners(patch_row, patch_column))
            elif pose and (name := attention.keypoints[token]) in pose.points:
                x, y = attention.places[token, :2]
                points[name] = pose.placed.get(name) or (float(x), float(y))
        self.heatmap_changed.emit(self._build_overlay(points, patches))

    def clear_highlights(self) -> None:
        self.heatmap_changed.emit(self._build_overlay({}, []))

    def measure_regions(self) -> None:
        """Measure where the selected track's attention falls, in every frame."""
        app = self._app
        target = app.inference.video_target()
        track_id = app.selection.track_id

        def keep(regions: AttentionByRegion) -> None:
            self._regions = regions if app.inference.video_target() == target else None
            self._regions_track_id = track_id
            self.choice_changed.emit()

        if target and track_id and self.models:
            request = AttentionByRegionRequest(target, track_id, self.models[0])
            app.workers.models.submit(JobHandle("Measuring attention", request, on_done=keep))

    def _forget_regions(self) -> None:
        self._regions = None

    def _update(self) -> None:
        """Follow the selection. The canvas shows no map until that of the frame on screen has arrived."""
        self._wanted = None
        if not self.is_active:
            self.heatmap_changed.emit(None)
            return
        self._follow_selected_point()
        inputs = self._request_selected_pose()
        if inputs is None:
            self.answer = None
            self._requested = None
            self._answered = None
            self.remark = "Select someone who is in this frame."
            self.answer_changed.emit()
        if inputs is not None and inputs == self._answered:
            self.clear_highlights()
        else:
            self.heatmap_changed.emit(None)

    def _follow_selected_point(self) -> None:
        selected = self._app.selection.point or ""
        keypoint = STANDS_IN_FOR.get(selected, selected)
        if keypoint != self.keypoint and keypoint in self.keypoints:
            self.keypoint = keypoint
            self.choice_changed.emit()

    def _request_selected_pose(self) -> _Inputs | None:
        """Ask for the selected pose's attention, and return what it depends on. Return None if there is no pose."""
        app = self._app
        pose = app.selection.pose
        target = app.inference.video_target()
        picture = app.player.picture
        if not (pose and pose.box and target and app.state.project and picture is not None):
            return None
        self.models = (self._choose_model(app.state.project, pose), *filter(None, [self.comparison_model]))
        inputs = _Inputs(target.video, pose.track.id, pose.frame, box=pose.box, area=pose.area, models=self.models)
        self._wanted = inputs, AttentionRequest(target, pose.track.id, pose.frame, picture, self.models)
        self._latest.request()
        return inputs

    def _choose_model(self, project: Project, pose: Pose) -> str:
        """Return the model that proposed a pose, or else the one in use, and say which in `remark`."""
        proposals = list(project.poses.point_proposals(pose.track.id, pose.frame).values())
        if proposer := user_models.find_proposing_model(project, proposals):
            self.remark = f"This pose was proposed by {Path(proposer).name}."
            return proposer
        model = self._app.inference.settings.keypoints
        if proposals:
            cause = "The model that proposed this pose is not on this computer"
        else:
            cause = "No model proposed this pose"
        self.remark = f"{cause}, so this is {Path(model).name}."
        return model

    def _make_job(self) -> JobHandle[AttentionResult] | None:
        if self._wanted is None:
            return None
        inputs, request = self._wanted
        if inputs == self._requested:
            return None
        self._requested = inputs
        return JobHandle("Reading attention", request, urgent=True, on_done=partial(self._set_answer, inputs))

    def _set_answer(self, inputs: _Inputs, answer: AttentionResult) -> None:
        self.answer = answer
        self._answered = inputs
        self.answer_changed.emit()
        self._update()

    def _build_overlay(self, points: dict[str, Point2D], patches: list[Floats]) -> HeatmapOverlay | None:
        """Return the first model's map of the chosen keypoint, with these points and patches marked."""
        if not (self.is_active and self.attentions and self.keypoint in self.keypoints):
            return None
        attention = self.attentions[0]
        if self.layer == OUTPUT_LAYER or not attention.layers:
            levels = scale_heatmap(attention, self.keypoint)
            to_picture = attention.heatmap_to_picture
        else:
            layer = self.layer_for(attention)
            levels = colour_scale.scale_sqrt(attention, self.keypoint, layer, self.head_for(attention), self.scale_top)
            to_picture = attention.patch_to_picture
        return HeatmapOverlay(colour_scale.apply_colour_map(np.asarray(levels)), to_picture, points, patches)


def scale_heatmap(attention: Attention, keypoint: str) -> Floats:
    """Return a keypoint's output heatmap on the square-root scale of the attention maps, of shape (rows, columns)."""
    return np.asarray(np.sqrt(attention.heatmap(keypoint).clip(0)))
