"""HTPE's two backbones: a short convolutional stem, and the first three stages of HRNet.

Both map N x 3 x height x width pixels to N x channels x height/4 x width/4. Their submodules have the authors' names,
so that the authors' tensors load unchanged.
"""

import itertools

import torch
from torch import Tensor, nn
from torch.nn import functional
from torch.nn.utils.fusion import fuse_conv_bn_eval

from limbwise.models import int8

_STEM_WIDTH = 64
_EXPANSION = 4
_BLOCKS_PER_STAGE = 4


def _conv(inputs: int, outputs: int, kernel: int, stride: int = 1) -> nn.Conv2d:
    return nn.Conv2d(inputs, outputs, kernel, stride, padding=kernel // 2, bias=False)


def _conv_norm(inputs: int, outputs: int, kernel: int, stride: int = 1) -> nn.Sequential:
    return nn.Sequential(_conv(inputs, outputs, kernel, stride), nn.BatchNorm2d(outputs))


def _conv_norm_relu(inputs: int, outputs: int, kernel: int, stride: int = 1) -> nn.Sequential:
    return _conv_norm(inputs, outputs, kernel, stride).append(nn.ReLU(inplace=True))


def _apply(conv: nn.Conv2d, norm: nn.Module, maps: Tensor, shortcut: Tensor | None = None) -> Tensor:
    """Convolve, normalise, add the shortcut and apply ReLU. Once the norm is folded, oneDNN does it in one pass."""
    if not (isinstance(norm, nn.Identity) and int8.is_supported(maps.device)):
        result: Tensor = norm(conv(maps))
        return (result if shortcut is None else result + shortcut).relu_()
    settings = conv.weight, conv.bias, conv.padding, conv.stride, conv.dilation, conv.groups
    if shortcut is None:
        fused: Tensor = torch.ops.mkldnn._convolution_pointwise(maps, *settings, "relu", [], "")
    else:
        # Nothing reads a block's input after its last step, so the sum may overwrite it.
        fused = torch.ops.mkldnn._convolution_pointwise_.binary(shortcut, maps, *settings, "add", None, "relu", [], "")
    return fused


class Bottleneck(nn.Module):
    """ResNet's bottleneck block."""

    def __init__(self, inputs: int, width: int) -> None:
        super().__init__()
        outputs = _EXPANSION * width
        self.conv1 = _conv(inputs, width, kernel=1)
        self.bn1 = nn.BatchNorm2d(width)
        self.conv2 = _conv(width, width, kernel=3)
        self.bn2 = nn.BatchNorm2d(width)
        self.conv3 = _conv(width, outputs, kernel=1)
        self.bn3 = nn.BatchNorm2d(outputs)
        self.downsample = nn.Identity() if inputs == outputs else _conv_norm(inputs, outputs, kernel=1)

    def forward(self, maps: Tensor) -> Tensor:
        """Return maps of the same size."""
        inner = _apply(self.conv2, self.bn2, _apply(self.conv1, self.bn1, maps))
        return _apply(self.conv3, self.bn3, inner, shortcut=self.downsample(maps))


class BasicBlock(nn.Module):
    """ResNet's basic block."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.conv1 = _conv(width, width, kernel=3)
        self.bn1 = nn.BatchNorm2d(width)
        self.conv2 = _conv(width, width, kernel=3)
        self.bn2 = nn.BatchNorm2d(width)

    def forward(self, maps: Tensor) -> Tensor:
        """Return maps of the same shape."""
        return _apply(self.conv2, self.bn2, _apply(self.conv1, self.bn1, maps), shortcut=maps)


class Stem(nn.Module):
    """Two strided convolutions and four bottleneck blocks. This is the backbone of every variant but B."""

    def __init__(self, width: int = 64) -> None:
        super().__init__()
        self.channels = _EXPANSION * width
        self.conv1 = _conv(3, _STEM_WIDTH, kernel=3, stride=2)
        self.bn1 = nn.BatchNorm2d(_STEM_WIDTH)
        self.conv2 = _conv(_STEM_WIDTH, _STEM_WIDTH, kernel=3, stride=2)
        self.bn2 = nn.BatchNorm2d(_STEM_WIDTH)
        self.layer1 = nn.Sequential(
            Bottleneck(_STEM_WIDTH, width), *(Bottleneck(self.channels, width) for _ in range(_BLOCKS_PER_STAGE - 1))
        )

    def forward(self, pixels: Tensor) -> Tensor:
        """Return the feature maps."""
        maps: Tensor = self.layer1(_apply(self.conv2, self.bn2, _apply(self.conv1, self.bn1, pixels)))
        return maps


class HighResolutionModule(nn.Module):
    """Branches at several resolutions, the first `outputs` of which then take in all the others."""

    def __init__(self, widths: tuple[int, ...], outputs: int) -> None:
        super().__init__()
        self.branches = nn.ModuleList(
            nn.Sequential(*(BasicBlock(width) for _ in range(_BLOCKS_PER_STAGE))) for width in widths
        )
        self.fuse_layers = nn.ModuleList(
            nn.ModuleList(_fuse_layer(widths, source, target) for source in range(len(widths)))
            for target in range(outputs)
        )

    def forward(self, inputs: list[Tensor]) -> list[Tensor]:
        """Take and return one set of maps for each resolution, the finest first."""
        branches = [branch(maps) for branch, maps in zip(self.branches, inputs, strict=True)]
        outputs = []
        for fuse_layers, target in zip(self.fuse_layers, branches, strict=False):
            total = torch.zeros(())
            for fuse, source in zip(fuse_layers.children(), branches, strict=True):
                total = total + functional.interpolate(fuse(source), target.shape[2:])
            outputs.append(total.relu_())
        return outputs


def _fuse_layer(widths: tuple[int, ...], source: int, target: int) -> nn.Module:
    """Return the layers that carry one branch to another's width, halving the resolution as often as is needed."""
    if source == target:
        return nn.Identity()
    if source > target:
        return _conv_norm(widths[source], widths[target], kernel=1)
    halvings = [_conv_norm_relu(widths[source], widths[source], kernel=3, stride=2) for _ in range(target - source - 1)]
    return nn.Sequential(*halvings, _conv_norm(widths[source], widths[target], kernel=3, stride=2))


class HRNet(Stem):
    """The first three stages of HRNet-W32, which are variant B's backbone."""

    def __init__(self) -> None:
        super().__init__(width=32)
        fine, middle, coarse = 32, 64, 128
        self.transition1 = nn.ModuleList(
            [
                _conv_norm_relu(self.channels, fine, kernel=3),
                nn.Sequential(_conv_norm_relu(self.channels, middle, kernel=3, stride=2)),
            ]
        )
        self.stage2 = nn.Sequential(HighResolutionModule((fine, middle), outputs=2))
        self.transition2 = nn.ModuleList(
            [nn.Identity(), nn.Identity(), nn.Sequential(_conv_norm_relu(middle, coarse, kernel=3, stride=2))]
        )
        self.stage3 = nn.Sequential(
            *(HighResolutionModule((fine, middle, coarse), outputs) for outputs in (3, 3, 3, 1))
        )
        self.channels = fine

    def forward(self, pixels: Tensor) -> Tensor:
        """Return the finest branch's feature maps."""
        stem = super().forward(pixels)
        fine, middle = self.stage2([transition(stem) for transition in self.transition1])
        maps: Tensor = self.stage3([fine, middle, self.transition2[2](middle)])[0]
        return maps


def fold_batch_norms(backbone: nn.Module) -> None:
    """Merge each batch norm into the convolution before it, for inference."""
    for parent in list(backbone.modules()):
        children = list(parent.named_children())
        for (conv_name, conv), (norm_name, norm) in itertools.pairwise(children):
            if isinstance(conv, nn.Conv2d) and isinstance(norm, nn.BatchNorm2d):
                parent.set_submodule(conv_name, fuse_conv_bn_eval(conv, norm))
                parent.set_submodule(norm_name, nn.Identity())
