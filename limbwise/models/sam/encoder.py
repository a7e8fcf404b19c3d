"""How much of a frame SAM is shown while it tracks, at each quality."""

from collections.abc import Iterable
from dataclasses import dataclass

from limbwise.arrays import Box, Image
from limbwise.models.sam.network import NATIVE_SIZE, Embedding, Sam
from limbwise.models.sam.region import Region


@dataclass(frozen=True)
class Setting:
    side: int
    depth: int
    """How many recent frames are remembered in full."""
    cropped: bool = True
    carried: int = 0
    """For how many frames in a row optical flow may stand in for SAM."""


TRACKING_SETTINGS = {
    "draft": Setting(352, 2, carried=1),
    "fast": Setting(384, 3),
    "best": Setting(NATIVE_SIZE, 6, cropped=False),
}


class ImageEncoder:
    """Embeds regions of pictures. Followers that want the same region of the same picture share the work."""

    def __init__(self, sam: Sam, setting: Setting) -> None:
        self.sam, self.setting = sam.quantised if setting.cropped else sam, setting
        self._picture: Image | None = None
        self._embedded: dict[Region, Embedding] = {}

    def region(self, picture: Image, box: Box, margin: float) -> Region:
        return Region.around(box, margin, picture) if self.setting.cropped else Region.whole(picture)

    def prefetch(self, picture: Image, regions: Iterable[Region]) -> None:
        """Embed, in one batch, regions that are about to be asked for."""
        if picture is not self._picture:
            self._picture, self._embedded = picture, {}
        new = [region for region in dict.fromkeys(regions) if region not in self._embedded]
        embeddings = self.sam.embed_all([region.cut(picture, self.setting.side) for region in new])
        self._embedded.update(zip(new, embeddings, strict=True))

    def view(self, picture: Image, box: Box, margin: float) -> tuple[Region, Embedding]:
        region = self.region(picture, box, margin)
        self.prefetch(picture, [region])
        return region, self._embedded[region]
