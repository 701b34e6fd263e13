"""What the model reads in one step of training, and what it should say after each token."""

import random
from dataclasses import dataclass, field

from tokenizers import CompiledTokenizer

MISTAKE = " x> "
TAKEN_BACK = " wrong"
# What is asked matters more than its wording, and only a lesson's last form has all its neighbours before it.
WORDING_WEIGHT = 0.5
LAST_FORM_WEIGHT = 2.0
LATE_SHARE = 0.4


@dataclass
class Lesson:
    """A few examples in a row, as the model meets them when it drafts. Each mistake is a branch that nothing later sees."""

    tokens: list[int] = field(default_factory=list)
    positions: list[int] = field(default_factory=list)
    # The trunk is 0.
    branches: list[int] = field(default_factory=list)
    # After the token at this place, this one should come, and it counts for so much in the loss.
    answers: list[tuple[int, int, float]] = field(default_factory=list)
    trunk: list[int] = field(default_factory=list)

    def add(self, tokens: list[int], weight: float) -> None:
        for token in tokens:
            if weight:
                self.answers.append((self.trunk[-1], token, weight))
            self.positions.append(len(self.trunk))
            self.trunk.append(len(self.tokens))
            self.tokens.append(token)
            self.branches.append(0)

    def add_mistake(self, tokens: list[int], verdict: int, weight: float) -> None:
        self.positions += range(len(self.trunk), len(self.trunk) + len(tokens))
        self.branches += [len(self.tokens)] * len(tokens)
        self.tokens += tokens
        self.answers.append((len(self.tokens) - 1, verdict, weight))


def with_a_late_question(lines: list[str], chance: random.Random) -> tuple[list[str], int | None]:
    """Moves a question to the end, so that the model learns to make up for one it has skipped. Also gives its old place."""
    forks = [place for place, line in enumerate(lines) if line.startswith(" no> ")]
    start = max(forks, default=0) + 1
    asked = [place for place in range(start, len(lines)) if lines[place].endswith("?")]
    right = [place for place in asked if not lines[place].startswith(MISTAKE)]
    has_paths = any(line.endswith(":") for line in lines)
    if len(right) < 2 or has_paths or chance.random() > LATE_SHARE:
        return lines, None
    skipped, end = chance.choice(right[:-1]), asked[-1] + 1
    # A later mistake may be a repeat of it, so it must stay later.
    later = sorted(lines[skipped + 1 : end], key=lambda line: line.startswith(MISTAKE))
    later.insert(sum(place > skipped for place in right), lines[skipped])
    return lines[:skipped] + later + lines[end:], skipped


def read_lesson(text: str, tokenizer: CompiledTokenizer, chance: random.Random) -> Lesson:
    def encoded(piece: str) -> list[int]:
        return list(tokenizer.encode(piece).ids)

    lesson, examples = Lesson(), text.split("\n\n")
    for number, example in enumerate(examples, 1):
        job, *lines = example.split("\n")
        weight = LAST_FORM_WEIGHT if number == len(examples) else 1.0
        is_judged = MISTAKE in example
        lines, skipped = with_a_late_question(lines, chance)
        lesson.add(encoded(f"{job}\n"), 0)
        for place, line in enumerate([*lines, ""]):
            if line.startswith(MISTAKE):
                lesson.add_mistake(encoded(line.replace(MISTAKE, " ", 1)), encoded(TAKEN_BACK)[0], weight)
                continue
            head, colon, wording = line.partition(":")
            lesson.add(encoded(head + colon), 0 if place == skipped else weight)
            lesson.add(encoded(wording), weight * WORDING_WEIGHT)
            lesson.add(encoded("\n"), weight if is_judged or not line.endswith("?") else 0)
    return lesson
