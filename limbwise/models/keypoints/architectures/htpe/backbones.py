"""The paper's two backbones: a short stem, and three stages of HRNet. Their parts have the authors' names."""

import itertools

import torch
from torch import Tensor, nn
from torch.nn import functional
from torch.nn.utils.fusion import fuse_conv_bn_eval

from limbwise.models import int8


def _conv(inputs: int, outputs: int, kernel: int, stride: int = 1) -> nn.Conv2d:
    return nn.Conv2d(inputs, outputs, kernel, stride, kernel // 2, bias=False)


def _unit(inputs: int, outputs: int, kernel: int, stride: int = 1, relu: bool = True) -> nn.Sequential:
    return nn.Sequential(_conv(inputs, outputs, kernel, stride), nn.BatchNorm2d(outputs), *[nn.ReLU(True)] * relu)


def _step(conv: nn.Conv2d, norm: nn.Module, maps: Tensor, shortcut: Tensor | None = None) -> Tensor:
    """Convolve, norm, add the shortcut and apply ReLU. With the norm folded, oneDNN does it all in one pass."""
    if not (isinstance(norm, nn.Identity) and int8.suits(maps.device)):
        result: Tensor = norm(conv(maps))
        return (result if shortcut is None else result + shortcut).relu_()
    shape = conv.weight, conv.bias, conv.padding, conv.stride, conv.dilation, conv.groups
    if shortcut is None:
        fused: Tensor = torch.ops.mkldnn._convolution_pointwise(maps, *shape, "relu", [], "")
    else:
        # Nothing reads a block's input after its last step, so the sum may go there.
        fused = torch.ops.mkldnn._convolution_pointwise_.binary(shortcut, maps, *shape, "add", None, "relu", [], "")
    return fused


class Bottleneck(nn.Module):
    def __init__(self, inputs: int, width: int) -> None:
        super().__init__()
        self.conv1, self.bn1 = _conv(inputs, width, 1), nn.BatchNorm2d(width)
        self.conv2, self.bn2 = _conv(width, width, 3), nn.BatchNorm2d(width)
        self.conv3, self.bn3 = _conv(width, 4 * width, 1), nn.BatchNorm2d(4 * width)
        self.downsample = nn.Identity() if inputs == 4 * width else _unit(inputs, 4 * width, 1, relu=False)

    def forward(self, maps: Tensor) -> Tensor:
        inner = _step(self.conv2, self.bn2, _step(self.conv1, self.bn1, maps))
        return _step(self.conv3, self.bn3, inner, self.downsample(maps))


class Stem(nn.Module):
    def __init__(self, width: int = 64) -> None:
        super().__init__()
        self.channels = 4 * width
        self.conv1, self.bn1 = _conv(3, 64, 3, 2), nn.BatchNorm2d(64)
        self.conv2, self.bn2 = _conv(64, 64, 3, 2), nn.BatchNorm2d(64)
        self.layer1 = nn.Sequential(*(Bottleneck(inputs, width) for inputs in (64, *[4 * width] * 3)))

    def forward(self, pixels: Tensor) -> Tensor:
        result: Tensor = self.layer1(_step(self.conv2, self.bn2, _step(self.conv1, self.bn1, pixels)))
        return result


class Residual(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.conv1, self.bn1 = _conv(width, width, 3), nn.BatchNorm2d(width)
        self.conv2, self.bn2 = _conv(width, width, 3), nn.BatchNorm2d(width)

    def forward(self, maps: Tensor) -> Tensor:
        return _step(self.conv2, self.bn2, _step(self.conv1, self.bn1, maps), maps)


class Exchange(nn.Module):
    """Branches at several resolutions, each of which then takes in all the others."""

    def __init__(self, widths: tuple[int, ...], outputs: int) -> None:
        super().__init__()
        self.branches = nn.ModuleList(nn.Sequential(*(Residual(width) for _ in range(4))) for width in widths)
        self.fuse_layers = nn.ModuleList(
            nn.ModuleList(_link(widths, source, target) for source in range(len(widths))) for target in range(outputs)
        )

    def forward(self, inputs: list[Tensor]) -> list[Tensor]:
        maps, outputs = [branch(one) for branch, one in zip(self.branches, inputs, strict=True)], []
        for links, own in zip(self.fuse_layers, maps, strict=False):
            parts = (link(one) for link, one in zip(links.children(), maps, strict=True))
            outputs.append(sum((functional.interpolate(p, own.shape[2:]) for p in parts), torch.zeros(())).relu_())
        return outputs


def _link(widths: tuple[int, ...], source: int, target: int) -> nn.Module:
    if source >= target:
        return nn.Identity() if source == target else _unit(widths[source], widths[target], 1, relu=False)
    halvings = [_unit(widths[source], widths[source], 3, 2) for _ in range(target - source - 1)]
    return nn.Sequential(*halvings, _unit(widths[source], widths[target], 3, 2, relu=False))


class HRNet(Stem):
    def __init__(self) -> None:
        super().__init__(32)
        self.channels = 32
        self.transition1 = nn.ModuleList([_unit(128, 32, 3), nn.Sequential(_unit(128, 64, 3, 2))])
        self.stage2 = nn.Sequential(Exchange((32, 64), 2))
        self.transition2 = nn.ModuleList([nn.Identity(), nn.Identity(), nn.Sequential(_unit(64, 128, 3, 2))])
        self.stage3 = nn.Sequential(*(Exchange((32, 64, 128), outputs) for outputs in (3, 3, 3, 1)))

    def forward(self, pixels: Tensor) -> Tensor:
        stem = super().forward(pixels)
        fine, coarse = self.stage2([transition(stem) for transition in self.transition1])
        result: Tensor = self.stage3([fine, coarse, self.transition2[2](coarse)])[0]
        return result


def fold_norms(backbone: nn.Module) -> None:
    """Merge each batch norm into the convolution before it."""
    for parent in list(backbone.modules()):
        children = list(parent.named_children())
        for (conv_name, conv), (norm_name, norm) in itertools.pairwise(children):
            if isinstance(conv, nn.Conv2d) and isinstance(norm, nn.BatchNorm2d):
                parent.set_submodule(conv_name, fuse_conv_bn_eval(conv, norm))
                parent.set_submodule(norm_name, nn.Identity())
