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
from torch.nn.functional import cross_entropy, linear, rms_norm, scaled_dot_product_attention, silu

# Stacked as the Rust forward pass stacks them, so that one pair of factors adapts each product.
PRODUCTS = {
    "query_key_value": ["self_attn.q_proj", "self_attn.k_proj", "self_attn.v_proj"],
    "attention_output": ["self_attn.o_proj"],
    "gate_up": ["mlp.gate_proj", "mlp.up_proj"],
    "down": ["mlp.down_proj"],
}
RANK = 4
# The lower layers stay as they are, which saves their backward pass.
ADAPTED_LAYERS = 14
SCALE = 8.0
LEARNING_RATE = 5e-4
WARM_UP_STEPS = 10
STEPS_BETWEEN_SAVES = 10
# What is asked matters more than its wording, and only a lesson's last form has all its neighbours before it.
WORDING_WEIGHT = 0.5
LAST_FORM_WEIGHT = 2.0


@dataclass
class Lesson:
    """A few examples in a row, as the model meets them when it drafts."""

    tokens: list[int]
    # What each token counts for in the loss.
    weights: list[float]


class Model:
    """A Llama with as many key heads as query heads and a tied head, as SmolLM2-1.7B has."""

    def __init__(self, folder: Path) -> None:
        self.config = json.loads((folder / "config.json").read_text())
        self.weights = load_file(folder / "model.safetensors")
        self.products: dict[str, Frozen] = {}
        self.factors: dict[str, Tensor] = {}
        self.head = Frozen(self.weights["model.embed_tokens.weight"], True)
        layers = self.config["num_hidden_layers"]
        for layer in range(layers):
            for product, parts in PRODUCTS.items():
                stacked = torch.cat([self.weights.pop(f"model.layers.{layer}.{part}.weight") for part in parts])
                is_adapted = layer >= layers - ADAPTED_LAYERS
                self.products[f"{layer}.{product}"] = Frozen(stacked, is_adapted)
                rows, columns = stacked.shape
                if is_adapted:
                    down = torch.empty(RANK, columns).uniform_(-1, 1) / math.sqrt(columns)
                    self.factors[f"{layer}.{product}.down"] = down.requires_grad_()
                    self.factors[f"{layer}.{product}.up"] = torch.zeros(RANK, rows, requires_grad=True)

    def product(self, name: str, values: Tensor) -> Tensor:
        output = self.products[name](values)
        if f"{name}.up" not in self.factors:
            return output
        down, up = self.factors[f"{name}.down"], self.factors[f"{name}.up"]
        return torch.addmm(output, linear(values, down), up, alpha=SCALE)

    def norm(self, name: str, values: Tensor) -> Tensor:
        return rms_norm(
            values, values.shape[-1:], self.weights[f"model.{name}.weight"].float(), self.config["rms_norm_eps"]
        )

    def attend(self, projected: Tensor) -> Tensor:
        length = len(projected)
        queries, keys, values = projected.view(length, 3, self.config["num_attention_heads"], -1).permute(1, 2, 0, 3)
        half = queries.shape[-1] // 2
        angles = torch.outer(torch.arange(length), self.config["rope_theta"] ** (-torch.arange(half) / half))
        cosines, sines = angles.cos(), angles.sin()

        def rotated(heads: Tensor) -> Tensor:
            first, second = heads.chunk(2, -1)
            return torch.cat([first * cosines - second * sines, second * cosines + first * sines], -1)[None]

        mixed = scaled_dot_product_attention(rotated(queries), rotated(keys), values[None], is_causal=True)
        return mixed[0].transpose(0, 1).reshape(length, -1)

    def loss(self, lesson: Lesson) -> Tensor:
        tokens, weights = torch.tensor(lesson.tokens), torch.tensor(lesson.weights[1:])
        state = self.weights["model.embed_tokens.weight"][tokens[:-1]].float()
        for layer in range(self.config["num_hidden_layers"]):
            projected = self.product(f"{layer}.query_key_value", self.norm(f"layers.{layer}.input_layernorm", state))
            state = state + self.product(f"{layer}.attention_output", self.attend(projected))
            normed = self.norm(f"layers.{layer}.post_attention_layernorm", state)
            gates, values = self.product(f"{layer}.gate_up", normed).chunk(2, -1)
            state = state + self.product(f"{layer}.down", silu(gates) * values)
        is_learnt = weights > 0
        losses = cross_entropy(self.head(self.norm("norm", state[is_learnt])), tokens[1:][is_learnt], reduction="none")
        return losses @ weights[is_learnt] / weights.sum()

    def load(self, path: Path) -> None:
        for name, factor in load_file(path).items():
            self.factors[name].data = factor.float() / (SCALE if name.endswith("up") else 1)

    def save(self, path: Path) -> None:
        scaled = {name: factor * SCALE if name.endswith("up") else factor for name, factor in self.factors.items()}
        save_file({name: factor.detach().half() for name, factor in scaled.items()}, path)


def read_lesson(text: str, tokenizer: CompiledTokenizer) -> Lesson:
    lesson, examples = Lesson([], []), text.split("\n\n")
    for place, example in enumerate(examples, 1):
        job, *lines = example.split("\n")
        weight = LAST_FORM_WEIGHT if place == len(examples) else 1.0
        pieces = [(f"{job}\n", 0.0)]
        for line in [*lines, ""]:
            head, colon, wording = line.partition(":")
            pieces += [(head + colon, weight), (f"{wording}\n", weight * WORDING_WEIGHT if colon else weight)]
        for piece, counts_for in pieces:
            tokens = tokenizer.encode(piece).ids
            lesson.tokens += tokens
            lesson.weights += [counts_for] * len(tokens)
    return lesson


def train(model: Model, lessons: list[Lesson], output: Path) -> None:
    """One step for each lesson. A run that was stopped goes on from its last save."""
    optimiser = torch.optim.AdamW(model.factors.values(), LEARNING_RATE, betas=(0.9, 0.98), weight_decay=0)
    schedule = torch.optim.lr_scheduler.LambdaLR(
        optimiser, lambda step: min((step + 1) / WARM_UP_STEPS, 1, 1.5 * (1 - step / len(lessons)))
    )
    progress, done = output.with_suffix(".progress"), 0
    if progress.exists():
        done, factors, moments, rates = torch.load(progress)
        for name, factor in model.factors.items():
            factor.data = factors[name].data
        optimiser.load_state_dict(moments)
        schedule.load_state_dict(rates)
    started = time.monotonic()
    for step, lesson in enumerate(lessons[done:], done + 1):
        loss = model.loss(lesson)
        loss.backward()
        torch.nn.utils.clip_grad_norm_(model.factors.values(), 1.0)
        optimiser.step()
        optimiser.zero_grad()
        schedule.step()
        print(f"{step}/{len(lessons)} loss {loss.item():.3f} after {time.monotonic() - started:.0f} s", flush=True)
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
    train(model, [read_lesson(json.loads(line), tokenizer) for line in lines], arguments.output)


if __name__ == "__main__":
    main()
