"""The registry's entries for HTPE's five variants."""

from functools import partial
from pathlib import Path
from typing import Any

from limbwise.models import hub
from limbwise.models.keypoints.architectures.htpe.checkpoint import read_checkpoint
from limbwise.models.keypoints.architectures.htpe.forms import EncodingForm
from limbwise.models.keypoints.architectures.htpe.network import HTPE, VARIANTS, HTPEConfig
from limbwise.models.keypoints.spec import ExternalFormat, ImageNetBackbone, ModelSpec

# It takes any single file that no earlier architecture has, so as to say why that is no checkpoint.
_AUTHORS_CHECKPOINT = ExternalFormat(recognises=Path.is_file, read=lambda path: read_checkpoint(path).extended())
_IMAGENET_BACKBONES = {"B": ImageNetBackbone(hub.HRNET, lambda network: network.backbone)}


def _build(variant: str, fields: dict[str, Any]) -> HTPE:
    fields["variant"] = variant
    if "form" in fields:
        fields["form"] = EncodingForm(**fields["form"])
    return HTPE(HTPEConfig(**fields))


SPECS = [
    ModelSpec(
        name=variant,
        title=f"HTPE {variant}",
        build=partial(_build, variant),
        scratch_name=variant,
        default_form={"released": True},
        external_format=_AUTHORS_CHECKPOINT,
        imagenet_backbone=_IMAGENET_BACKBONES.get(variant),
    )
    for variant in VARIANTS
]
