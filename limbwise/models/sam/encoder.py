"""Encode frames for tracking: the settings of each quality, and a cache of the present frame's embeddings."""

from collections.abc import Iterable
from dataclasses import dataclass

from limbwise.arrays import Box, Image
from limbwise.models.sam.decoder import Embedding
from limbwise.models.sam.network import NATIVE_SIZE, Sam
from limbwise.models.sam.region import Region


@dataclass(frozen=True)
class TrackingSettings:
    """What one quality of tracking trades for speed."""

    input_side: int
    memory_depth: int
    """How many recent frames are remembered in full."""
    crops_to_person: bool = True
    """Whether SAM runs in int8 on a crop round each person, rather than in floats on the whole frame."""
    max_flow_frames: int = 0
    """For how many frames in a row optical flow may stand in for SAM."""


TRACKING_SETTINGS = {
    "draft": TrackingSettings(input_side=352, memory_depth=2, max_flow_frames=1),
    "fast": TrackingSettings(input_side=384, memory_depth=3),
    "best": TrackingSettings(input_side=NATIVE_SIZE, memory_depth=6, crops_to_person=False),
}


class ImageEncoder:
    """Embeds regions of pictures. Trackers that want the same region of the same picture share the work."""

    def __init__(self, sam: Sam, settings: TrackingSettings) -> None:
        self.sam = sam.quantised if settings.crops_to_person else sam
        self.settings = settings
        self._picture: Image | None = None
        self._embeddings: dict[Region, Embedding] = {}

    def region(self, picture: Image, box: Box, margin: float) -> Region:
        """Return the region that SAM is shown for a person's box, enlarged by the factor `margin`."""
        return Region.around(box, margin, picture) if self.settings.crops_to_person else Region.whole(picture)

    def prefetch(self, picture: Image, regions: Iterable[Region]) -> None:
        """Embed, in one batch, regions that are about to be asked for."""
        if picture is not self._picture:
            self._picture = picture
            self._embeddings = {}
        missing = [region for region in dict.fromkeys(regions) if region not in self._embeddings]
        embeddings = self.sam.embed_all([region.cut(picture, self.settings.input_side) for region in missing])
        self._embeddings.update(zip(missing, embeddings, strict=True))

    def encode(self, picture: Image, box: Box, margin: float) -> tuple[Region, Embedding]:
        """Return the region for a person's box, and its embedding."""
        region = self.region(picture, box, margin)
        self.prefetch(picture, [region])
        return region, self._embeddings[region]
