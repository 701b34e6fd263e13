"""Products with weights that are not trained, in 8-bit integers. With AMX that is twice as fast as 16-bit floats."""

from typing import Any

import torch
from torch import Tensor

BLOCK = 64
ROTATION = torch.ones(1, 1, dtype=torch.bfloat16)
while len(ROTATION) < BLOCK:
    ROTATION = torch.kron(torch.tensor([[1, 1], [1, -1]], dtype=torch.bfloat16), ROTATION)
ROTATION /= BLOCK**0.5


def rotated(rows: Tensor) -> Tensor:
    """Spreads each outlier over its block, so that rounding loses little. Dot products are unchanged."""
    return (rows.reshape(-1, BLOCK) @ ROTATION).view(rows.shape)


def rounded(rows: Tensor) -> tuple[Tensor, Tensor]:
    scales = rows.float().abs().amax(1, keepdim=True).clamp_min(1e-20) / 127
    return (rows * (1 / scales)).round().to(torch.int8), scales


rounded_quickly = torch.compile(rounded, dynamic=True)


class Packed:
    def __init__(self, weights: Tensor, rows: int) -> None:
        integers, scales = rounded_quickly(rotated(weights))
        self.weights = torch.ops.onednn.qlinear_prepack(integers, [rows, weights.shape[1]])
        self.scales, self.zeros = scales.flatten(), torch.zeros(len(weights), dtype=torch.long)

    def __call__(self, rows: Tensor) -> Tensor:
        integers, scales = rounded_quickly(rotated(rows))
        products: Tensor = torch.ops.onednn.qlinear_pointwise(
            integers, 1.0, 0, self.weights, self.scales, self.zeros, None, 1.0, 0, torch.bfloat16, "none", [], ""
        )
        return products.mul_(scales.bfloat16())


class Frozen:
    def __init__(self, weights: Tensor, rows: int) -> None:
        self.packed, self.transposed = Packed(weights, rows), Packed(weights.T, rows)

    def __call__(self, rows: Tensor) -> Tensor:
        return Product.apply(rows, self)


class Product(torch.autograd.Function):  # type: ignore[misc]
    @staticmethod
    def forward(context: Any, rows: Tensor, weights: Frozen) -> Tensor:
        context.weights = weights
        return weights.packed(rows)

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor, None]:
        return context.weights.transposed(gradient), None
