"""Linear layers in 8-bit integers: four times as fast as fp32 with VNNI, and twice with AVX2 alone."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

# How much of the difference between input channels' ranges moves into the weights (SmoothQuant's alpha).
# Per-layer errors on training photos are lowest between 0.75 and 1.
SMOOTHING = 0.9


class Int8Linear(nn.Module):
    """`linear` for inputs whose channels have the given `ranges`: lows, highs and means, [3, C].

    It is written in floats, in the pattern that OpenVINO turns into one integer product.
    """

    input_scale: Tensor
    input_shift: Tensor
    weight: Tensor
    weight_scale: Tensor
    bias: Tensor

    def __init__(self, linear: nn.Linear, ranges: Tensor) -> None:
        super().__init__()
        low, high, mean = ranges.float()
        exact = linear.weight.detach()
        spread = (high - low).clamp(min=1e-3 * float((high - low).mean()))
        step = spread**SMOOTHING / exact.abs().amax(0).clamp(min=1e-5) ** (1 - SMOOTHING)
        step *= (spread / step).max() / 255
        self.register_buffer("input_scale", 1 / step)
        self.register_buffer("input_shift", 127.5 - (high + low) / 2 / step)

        largest = self._sizes(exact * step).amax(1, keepdim=True).clamp(min=1e-12)
        self.register_buffer("weight_scale", largest / 127)
        self.register_buffer("weight", (exact * step / self.weight_scale).round().to(torch.int8))
        # The bias takes up the shift, and makes the result exact for the mean input.
        at_mean = (self.weight * self.weight_scale) @ (mean * self.input_scale + self.input_shift)
        self.register_buffer("bias", linear.bias.detach() + exact @ mean - at_mean)

    def forward(self, x: Tensor) -> Tensor:
        # As rows, or OpenVINO adds the bias in a pass of its own.
        rows = x.reshape(-1, self.weight.shape[1]) * self.input_scale + self.input_shift
        levels = torch.fake_quantize_per_tensor_affine(rows, 1.0, 0, 0, 255)
        return self._product(levels, self.weight.float() * self.weight_scale).reshape(*x.shape[:-1], -1)

    def _sizes(self, weight: Tensor) -> Tensor:
        """For each output channel, the values that must stay within 127 steps."""
        return weight.abs()

    def _product(self, levels: Tensor, weight: Tensor) -> Tensor:
        return F.linear(levels, weight, self.bias)


class PairedInt8Linear(Int8Linear):
    """The same without VNNI, where `vpmaddubsw` adds the products of two adjacent channels in 16 bits."""

    def _sizes(self, weight: Tensor) -> Tensor:
        # A pair's rounded weights then add up to 128 at most, and 255 times that does not overflow.
        return torch.cat([weight, weight[:, 0::2] + weight[:, 1::2]], dim=1).abs()

    def _product(self, levels: Tensor, weight: Tensor) -> Tensor:
        # As a convolution, which OpenVINO runs twice as fast here as its integer matrix product.
        # With the channels last, the two permutations move no data.
        picture = levels.view(1, 1, -1, weight.shape[1]).permute(0, 3, 1, 2)
        return F.conv2d(picture, weight[..., None, None], self.bias).permute(0, 2, 3, 1)
