"""Encode frames for tracking: the settings of each quality, and a cache of the present frame's embeddings."""

import operator
from collections.abc import Iterable
from dataclasses import dataclass

from limbwise.arrays import Box, Image
from limbwise.core.mask import Mask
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
    max_flow_error: float = 0
    """SAM looks between two key frames if masks carried there are expected to be wrong by more of their area."""

    def choose_model(self, sam: Sam) -> Sam:
        """Return the form of SAM that tracks at this quality, which is made the first time."""
        return sam.quantised if self.crops_to_person else sam


TRACKING_SETTINGS = {
    "draft": TrackingSettings(input_side=352, memory_depth=2, max_flow_error=0.2),
    "fast": TrackingSettings(input_side=384, memory_depth=3, max_flow_error=0.1),
    "best": TrackingSettings(input_side=NATIVE_SIZE, memory_depth=6, crops_to_person=False),
}


@dataclass(frozen=True)
class Sight:
    """What SAM has been shown of a picture."""

    picture: Image
    region: Region
    embedding: Embedding

    def cuts_off(self, mask: Mask) -> bool:
        """Return whether a mask reaches an edge of the region that is not the picture's own."""
        whole = Region.whole(self.picture)
        return any(map(operator.gt, self.region.touched_edges(mask), whole.touched_edges(mask)))


class ImageEncoder:
    """Embeds regions of pictures. Trackers that want the same region of the same picture share the work."""

    def __init__(self, sam: Sam, settings: TrackingSettings) -> None:
        self._exact_sam = sam
        self.settings = settings
        self._picture: Image | None = None
        self._embeddings: dict[Region, Embedding] = {}

    @property
    def sam(self) -> Sam:
        """The model that tracks. Quantising takes a while, so it waits until there is a frame to track."""
        return self.settings.choose_model(self._exact_sam)

    def region(self, picture: Image, box: Box, margin: float) -> Region:
        """Return the region that SAM is shown for a person's box, enlarged by the factor `margin`."""
        return Region.around(box, margin, picture) if self.settings.crops_to_person else Region.whole(picture)

    def prefetch(self, picture: Image, regions: Iterable[Region]) -> None:
        """Embed, in one batch, regions that are about to be asked for."""
        if picture is not self._picture:
            self._picture = picture
            self._embeddings = {}
        missing = [region for region in dict.fromkeys(regions) if region not in self._embeddings]
        if missing:
            embeddings = self.sam.embed_all([region.cut(picture, self.settings.input_side) for region in missing])
            self._embeddings.update(zip(missing, embeddings, strict=True))

    def encode(self, picture: Image, box: Box, margin: float) -> Sight:
        """Embed the region for a person's box."""
        region = self.region(picture, box, margin)
        self.prefetch(picture, [region])
        return Sight(picture, region, self._embeddings[region])
