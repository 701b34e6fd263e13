"""Products with weights that are not trained, in 8-bit integers. On a CPU that is over twice as fast as floats."""

from typing import Any

import torch
from torch import Tensor

BLOCK = 64
ROTATION = torch.ones(1, 1)
while len(ROTATION) < BLOCK:
    ROTATION = torch.kron(torch.tensor([[1.0, 1.0], [1.0, -1.0]]) / 2**0.5, ROTATION)


def rotated(rows: Tensor) -> Tensor:
    """Spreads each outlier over its block, so that rounding loses little. Dot products are unchanged."""
    return (rows.reshape(-1, BLOCK) @ ROTATION).view(rows.shape)


def pack(weights: Tensor) -> Any:
    turned = rotated(weights.float())
    zeros = torch.zeros(len(turned), dtype=torch.long)
    rounded = torch.quantize_per_channel(turned, turned.abs().amax(1) / 127, zeros, 0, torch.qint8)
    return torch.ops.quantized.linear_prepack(rounded, None)


def multiply(rows: Tensor, packed: Any) -> Tensor:
    turned = rotated(rows)
    scales = turned.abs().amax(1, keepdim=True).clamp_min(1e-20)
    return torch.ops.quantized.linear_dynamic(turned.div_(scales), packed, True).mul_(scales)


class Frozen:
    def __init__(self, weights: Tensor, has_gradient: bool) -> None:
        torch.backends.quantized.engine = "fbgemm"
        self.packed = pack(weights)
        self.transposed = pack(weights.T) if has_gradient else None

    def __call__(self, rows: Tensor) -> Tensor:
        return Product.apply(rows, self)


class Product(torch.autograd.Function):  # type: ignore[misc]
    @staticmethod
    def forward(context: Any, rows: Tensor, weights: Frozen) -> Tensor:
        context.weights = weights
        return multiply(rows, weights.packed)

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor, None]:
        return multiply(gradient, context.weights.transposed), None
