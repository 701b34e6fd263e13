"""Trains the adapter with which the embedded model drafts forms. See README.md beside this file."""

import argparse
import json
import math
import time
from dataclasses import dataclass
from pathlib import Path

import torch
from frozen import Frozen
from safetensors.torch import load_file, save_file
from tokenizers import CompiledTokenizer, Tokenizer
from torch import Tensor
from torch.nn.functional import cross_entropy, linear, rms_norm, silu

# Stacked as the Rust forward pass stacks them, so that one pair of factors adapts each product.
PRODUCTS = {
    "query_key_value": ["self_attn.q_proj", "self_attn.k_proj", "self_attn.v_proj"],
    "attention_output": ["self_attn.o_proj"],
    "gate_up": ["mlp.gate_proj", "mlp.up_proj"],
    "down": ["mlp.down_proj"],
}
RANK = 4
SCALE = 8.0
# Every step reads this many tokens, so that one compiled shape does for all.
WINDOW = 512
LEARNING_RATE = 4e-4
WARM_UP_STEPS = 10
STEPS_BETWEEN_SAVES = 10
# What is asked matters more than its wording.
WORDING_WEIGHT = 0.5


@dataclass
class Window:
    """What one step reads: examples in a row, as the model meets them when it drafts."""

    tokens: list[int]
    # What each token counts for in the loss.
    weights: list[float]


@torch.compile
def normed(values: Tensor, weights: Tensor, epsilon: float) -> Tensor:
    return rms_norm(values, values.shape[-1:], weights.float(), epsilon).bfloat16()


@torch.compile
def gated(gates_and_values: Tensor) -> Tensor:
    gates, values = gates_and_values.chunk(2, -1)
    return silu(gates) * values


@torch.compile
def attended(projected: Tensor, angles: Tensor) -> Tensor:
    """Written out, as the backward pass of the library's attention is slow on a CPU."""
    width = 2 * angles.shape[-1]
    queries, keys, values = projected.view(WINDOW, 3, -1, width).permute(1, 2, 0, 3)
    cosines, sines = angles.unbind()

    def rotated(heads: Tensor) -> Tensor:
        first, second = heads.chunk(2, -1)
        return torch.cat([first * cosines - second * sines, second * cosines + first * sines], -1).bfloat16()

    is_later = torch.arange(WINDOW) > torch.arange(WINDOW)[:, None]
    shares = (rotated(queries) @ rotated(keys).mT / width**0.5).masked_fill(is_later, -math.inf).softmax(-1)
    return (shares @ values).transpose(0, 1).reshape(WINDOW, -1)


class Model:
    """A Llama with as many key heads as query heads and a tied head, as SmolLM2-1.7B has."""

    def __init__(self, folder: Path) -> None:
        self.config = json.loads((folder / "config.json").read_text())
        self.weights = load_file(folder / "model.safetensors")
        half = self.config["hidden_size"] // self.config["num_attention_heads"] // 2
        angles = torch.outer(torch.arange(WINDOW), self.config["rope_theta"] ** (-torch.arange(half) / half))
        self.angles = torch.stack([angles.cos(), angles.sin()])
        self.products: dict[str, Frozen] = {}
        self.factors: dict[str, Tensor] = {}
        self.head = Frozen(self.weights["model.embed_tokens.weight"], WINDOW)
        for layer in range(self.config["num_hidden_layers"]):
            for product, parts in PRODUCTS.items():
                stacked = torch.cat([self.weights.pop(f"model.layers.{layer}.{part}.weight") for part in parts])
                self.products[f"{layer}.{product}"] = Frozen(stacked, WINDOW)
                rows, columns = stacked.shape
                down = torch.empty(RANK, columns).uniform_(-1, 1) / math.sqrt(columns)
                self.factors[f"{layer}.{product}.down"] = down.requires_grad_()
                self.factors[f"{layer}.{product}.up"] = torch.zeros(RANK, rows, requires_grad=True)

    def product(self, name: str, values: Tensor) -> Tensor:
        down, up = self.factors[f"{name}.down"].bfloat16(), self.factors[f"{name}.up"].bfloat16()
        return self.products[name](values).addmm_(linear(values, down), up, alpha=SCALE)

    def norm(self, name: str, values: Tensor) -> Tensor:
        return normed(values, self.weights[f"model.{name}.weight"], self.config["rms_norm_eps"])

    def loss(self, window: Window) -> Tensor:
        tokens, weights = torch.tensor(window.tokens), torch.tensor(window.weights[1:])
        state = self.weights["model.embed_tokens.weight"][tokens[:-1]].float()
        for layer in range(self.config["num_hidden_layers"]):
            projected = self.product(f"{layer}.query_key_value", self.norm(f"layers.{layer}.input_layernorm", state))
            state = state + self.product(f"{layer}.attention_output", attended(projected, self.angles))
            mixed = self.product(f"{layer}.gate_up", self.norm(f"layers.{layer}.post_attention_layernorm", state))
            state = state + self.product(f"{layer}.down", gated(mixed))
        is_learnt = weights > 0
        logits = self.head(self.norm("norm", state)[is_learnt]).float()
        losses = cross_entropy(logits, tokens[1:][is_learnt], reduction="none")
        return losses @ weights[is_learnt] / weights.sum()

    def load(self, path: Path) -> None:
        for name, factor in load_file(path).items():
            self.factors[name].data = factor.float() / (SCALE if name.endswith("up") else 1)

    def save(self, path: Path) -> None:
        scaled = {name: factor * SCALE if name.endswith("up") else factor for name, factor in self.factors.items()}
        save_file({name: factor.detach().half() for name, factor in scaled.items()}, path)


def read_windows(lessons: list[str], tokenizer: CompiledTokenizer) -> list[Window]:
    """An example that does not fit is cut off, and the next window begins with the one after it."""
    windows = [Window([], [])]
    for example in "\n\n".join(lessons).split("\n\n"):
        job, *lines = example.split("\n")
        pieces = [(f"{job}\n", 0.0)]
        for line in [*lines, ""]:
            head, colon, wording = line.partition(":")
            pieces += [(head + colon, 1.0), (f"{wording}\n", WORDING_WEIGHT if colon else 1.0)]
        window = windows[-1]
        for piece, weight in pieces:
            tokens = tokenizer.encode(piece).ids[: WINDOW + 1 - len(window.tokens)]
            window.tokens += tokens
            window.weights += [weight] * len(tokens)
        if len(window.tokens) > WINDOW:
            windows.append(Window([], []))
    return windows[:-1]


def train(model: Model, windows: list[Window], output: Path) -> None:
    """One step for each window. A run that was stopped goes on from its last save."""
    optimiser = torch.optim.AdamW(model.factors.values(), LEARNING_RATE, betas=(0.9, 0.98), weight_decay=0, fused=True)
    schedule = torch.optim.lr_scheduler.LambdaLR(
        optimiser, lambda step: min((step + 1) / WARM_UP_STEPS, 1, 1.25 * (1 - step / len(windows)))
    )
    progress, done = output.with_suffix(".progress"), 0
    if progress.exists():
        done, factors, moments, rates = torch.load(progress)
        for name, factor in model.factors.items():
            factor.data = factors[name].data
        optimiser.load_state_dict(moments)
        schedule.load_state_dict(rates)
    started = time.monotonic()
    for step, window in enumerate(windows[done:], done + 1):
        loss = model.loss(window)
        loss.backward()
        torch.nn.utils.clip_grad_norm_(model.factors.values(), 1.0)
        optimiser.step()
        optimiser.zero_grad()
        schedule.step()
        print(f"{step}/{len(windows)} loss {loss.item():.3f} after {time.monotonic() - started:.0f} s", flush=True)
        if step % STEPS_BETWEEN_SAVES == 0:
            torch.save((step, model.factors, optimiser.state_dict(), schedule.state_dict()), progress)
            model.save(output)
    model.save(output)
    progress.unlink(missing_ok=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", type=Path, help="the folder of HuggingFaceTB/SmolLM2-1.7B-Instruct")
    parser.add_argument("lessons", type=Path, help="the file that the `lessons` example wrote")
    parser.add_argument("output", type=Path, help="the safetensors file to write")
    parser.add_argument("--start", type=Path, help="an adapter to go on from")
    arguments = parser.parse_args()
    torch.manual_seed(0)
    tokenizer = Tokenizer.from_file(str(arguments.model / "tokenizer.json")).compile()
    model = Model(arguments.model)
    if arguments.start:
        model.load(arguments.start)
    lines = arguments.lessons.read_text().splitlines()
    train(model, read_windows([json.loads(line) for line in lines], tokenizer), arguments.output)


if __name__ == "__main__":
    main()
