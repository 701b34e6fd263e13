"""Trains the adapter with which the embedded model drafts forms. See README.md beside this file."""

import argparse
import json
import math
import random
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
LEARNING_RATE = 6e-4
WARM_UP_STEPS = 10
BATCH = 4
HELD_OUT = 36
STEPS_BETWEEN_SAVES = 10


@dataclass
class Example:
    tokens: list[int]
    # Only the tokens from here on are learnt.
    form_starts: int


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
        """Attention within one example."""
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

    def loss(self, batch: list[Example]) -> Tensor:
        embedding = self.weights["model.embed_tokens.weight"]
        lengths = [len(example.tokens) - 1 for example in batch]
        state = embedding[[token for example in batch for token in example.tokens[:-1]]].float()
        for layer in range(self.config["num_hidden_layers"]):
            projected = self.product(f"{layer}.query_key_value", self.norm(f"layers.{layer}.input_layernorm", state))
            mixed = torch.cat([self.attend(own) for own in projected.split(lengths)])
            state = state + self.product(f"{layer}.attention_output", mixed)
            normed = self.norm(f"layers.{layer}.post_attention_layernorm", state)
            gates, values = self.product(f"{layer}.gate_up", normed).chunk(2, -1)
            state = state + self.product(f"{layer}.down", silu(gates) * values)
        outputs = [own[example.form_starts - 1 :] for own, example in zip(state.split(lengths), batch, strict=True)]
        logits = self.head(self.norm("norm", torch.cat(outputs)))
        wanted = [token for example in batch for token in example.tokens[example.form_starts :]]
        return cross_entropy(logits, torch.tensor(wanted))

    def save(self, path: Path) -> None:
        scaled = {name: factor * SCALE if name.endswith("up") else factor for name, factor in self.factors.items()}
        save_file({name: factor.detach().half() for name, factor in scaled.items()}, path)


def read_examples(folder: Path, tokenizer: CompiledTokenizer) -> list[Example]:
    examples = []
    for file in sorted(folder.glob("*.txt")):
        for block in file.read_text().strip().split("\n\n"):
            job, form = block.split("\n", 1)
            asked = tokenizer.encode(f"{job}\n").ids
            answer = tokenizer.encode(f"{form}\n<|im_end|>").ids
            examples.append(Example(asked + answer, len(asked)))
    return examples


def train(model: Model, examples: list[Example], output: Path) -> None:
    """One pass over the examples. A run that was stopped goes on from its last save."""
    held_out, examples = examples[:HELD_OUT], examples[HELD_OUT:]
    batches = [examples[start : start + BATCH] for start in range(0, len(examples), BATCH)]
    optimiser = torch.optim.AdamW(model.factors.values(), LEARNING_RATE, betas=(0.9, 0.98), weight_decay=0)
    schedule = torch.optim.lr_scheduler.LambdaLR(
        optimiser, lambda step: min((step + 1) / WARM_UP_STEPS, 1, 1.5 * (1 - step / len(batches)))
    )
    progress, done = output.with_suffix(".progress"), 0
    if progress.exists():
        done, factors, moments, rates = torch.load(progress)
        for name, factor in model.factors.items():
            factor.data = factors[name].data
        optimiser.load_state_dict(moments)
        schedule.load_state_dict(rates)
    started = time.monotonic()
    for step, batch in enumerate(batches[done:], done + 1):
        loss = model.loss(batch)
        loss.backward()
        torch.nn.utils.clip_grad_norm_(model.factors.values(), 1.0)
        optimiser.step()
        optimiser.zero_grad()
        schedule.step()
        print(f"{step}/{len(batches)} loss {loss.item():.3f} after {time.monotonic() - started:.0f} s", flush=True)
        if step % STEPS_BETWEEN_SAVES == 0:
            torch.save((step, model.factors, optimiser.state_dict(), schedule.state_dict()), progress)
            model.save(output)
    model.save(output)
    progress.unlink(missing_ok=True)
    with torch.no_grad():
        print(f"loss on {len(held_out)} held-out examples: {model.loss(held_out).item():.3f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", type=Path, help="the folder of HuggingFaceTB/SmolLM2-1.7B-Instruct")
    parser.add_argument("output", type=Path, help="the safetensors file to write")
    parser.add_argument("--examples", type=Path, default=Path(__file__).parent / "forms")
    parser.add_argument("--most", type=int, help="train on only this many of them")
    arguments = parser.parse_args()
    torch.manual_seed(0)
    examples = read_examples(arguments.examples, Tokenizer.from_file(str(arguments.model / "tokenizer.json")).compile())
    random.Random(0).shuffle(examples)
    train(Model(arguments.model), examples[: arguments.most], arguments.output)


if __name__ == "__main__":
    main()
