"""The network of extract/model.c, and its fitting."""
import collections
import random
import struct
from dataclasses import dataclass
from typing import Any

import numpy
import torch
from examples import FEATURES, Page

WIDTH, ROUNDS, CLUE_SLOTS, CLUE_SCALE = 16, 2, 4096, 32
MOST_CLUES = 2000
LEAST_SITES = 40  # A clue that fewer sites have is those sites' own, and no general evidence.
EPOCHS, BATCH, RATE, DECAY, CLUE_DECAY = 14, 8, 0.01, 0.05, 0.7
CLUE_DROPOUT, SITE_DROPOUT, NOISE = 0.5, 0.4, 0.05
F1_WEIGHT = 1.5
ROUND_SHAPES: dict[str, list[int]] = {
    "own": [WIDTH], "within": [WIDTH], "verdicts": [3], "unit_bias": [], "block": [WIDTH], "parent": [WIDTH],
    "ancestors": [WIDTH], "page": [WIDTH], "previous": [WIDTH], "next": [WIDTH], "block_bias": [], "out": []}
Tensor = Any


@dataclass
class Batch:
    """Some pages, end to end: all their blocks and boxes are units."""
    features: Tensor
    parents: Tensor
    firsts: Tensor  # Of each unit's blocks, among the blocks.
    ends: Tensor
    sizes: Tensor
    roots: Tensor  # For each unit, the box that holds its page.
    blocks: Tensor  # Which units are blocks.
    clues: Tensor  # Rows of a row of the table, a unit, and whether it is of the text.
    words: Tensor
    labels: Tensor


def join(pages: list[Page], clues: dict[int, Any]) -> Batch:
    columns, units, blocks = [], 0, 0
    for page in pages:
        count, shapes = len(page.shapes), page.shapes + [units, blocks, blocks, 0]
        columns.append([page.features, *shapes.T, numpy.full(count, units + count - 1),
                        units + numpy.arange(len(page.words)), clues[id(page)] + [0, units, 0],
                        numpy.array(page.words, numpy.float32), numpy.array(page.labels, numpy.float32)])
        units, blocks = units + count, blocks + len(page.words)
    return Batch(*(torch.from_numpy(numpy.concatenate(column)) for column in zip(*columns)))


def sums_before(values: Tensor) -> Tensor:
    return torch.cat([torch.zeros_like(values[:1]).double(), values.double().cumsum(0)])


@dataclass
class Model:
    hashes: list[int]
    weights: dict[str, Tensor]

    def describe(self, b: Batch) -> Tensor:
        """Clues are left out at random, and all of some pages', so that it also works in other languages."""
        rows, units, is_text = b.clues.T
        is_spared = torch.rand(len(b.parents), 2)[b.roots[units], is_text] > SITE_DROPOUT * (1 + is_text) / 2
        rows, units, is_text = b.clues[is_spared & (torch.rand(len(rows)) > CLUE_DROPOUT)].T
        groups = 2 * units + is_text
        factors = (torch.bincount(groups)[groups] + 1).rsqrt()
        measures = b.features + NOISE * torch.randn_like(b.features)[b.roots]
        total = measures @ self.weights["measures"] + self.weights["bias"]
        return total.index_add(0, units, self.weights["clues"].index_select(0, rows) * factors[:, None]).relu()

    def judge(self, b: Batch) -> list[Tensor]:
        """Each round's log odds for each block."""
        description = self.describe(b)
        state, likelihoods, all_odds = description[b.blocks], torch.ones(len(b.blocks)), []
        for number in range(ROUNDS):
            w = {name: self.weights[f"{number}.{name}"] for name in [*ROUND_SHAPES, "out_bias"]}
            summary = summarise(w, b, description, state, likelihoods)
            state = spread(w, b, summary, state)
            all_odds.append(state @ w["out"] + w["out_bias"])
            likelihoods = all_odds[-1].sigmoid()
        return all_odds

    def table(self) -> dict[int, tuple[int, list[int]]]:
        slots: dict[int, tuple[int, list[int]]] = {}
        for clue, row in zip(self.hashes, (self.weights["clues"] * CLUE_SCALE).round().clamp(-127, 127).int().tolist()):
            free = next(at for at in range(clue, clue + CLUE_SLOTS) if at % CLUE_SLOTS not in slots)
            slots[free % CLUE_SLOTS] = clue, row
        return slots

    def as_bytes(self) -> bytes:
        slots = self.table()
        rows = [slots.get(at, (0, [0] * WIDTH)) for at in range(CLUE_SLOTS)]
        return b"".join([*(struct.pack(f"I{WIDTH}b", clue, *row) for clue, row in rows),
                         *(w.detach().numpy().tobytes() for name, w in self.weights.items() if name != "clues")])

    def as_c(self) -> str:
        def braced(value: Any) -> str:
            if not isinstance(value, list):
                return f"{value}" if isinstance(value, int) else f"{value:.4f}F"
            return "{" + (",\n " if isinstance(value[0], list) else ",").join(map(braced, value)) + "}"
        lines = ["/* training/run writes this. It is fitted to WCXB, by Murrough Foley (CC-BY-4.0), and to two "
                 "manuals. */"]
        lines += [f".clues[{at}] = {{{clue}U, {braced(row)}}}," for at, (clue, row) in sorted(self.table().items())]
        lines += [f".{f'rounds[{name[0]}]{name[1:]}' if name[0].isdigit() else name} = {braced(w.tolist())},"
                  for name, w in self.weights.items() if name != "clues"]
        return "\n".join(lines) + "\n"


def summarise(w: dict[str, Tensor], b: Batch, description: Tensor, state: Tensor, likelihoods: Tensor) -> Tensor:
    weights = (b.sizes[b.blocks] + 1).sqrt()[:, None]
    before = sums_before(torch.cat([state * weights, weights, (likelihoods * b.sizes[b.blocks])[:, None]], 1))
    at_first = before.index_select(0, b.firsts)
    within = (before.index_select(0, b.ends) - at_first).float()
    content, earlier = within[:, -1], (at_first[:, -1] - at_first[b.roots, -1]).float()
    whole = content[b.roots] + 1
    verdicts = torch.stack([content / whole, content / (b.sizes + 1), earlier / whole], 1)
    return (description @ w["own"] + within[:, :WIDTH] / within[:, WIDTH, None] @ w["within"]
            + verdicts @ w["verdicts"] + w["unit_bias"]).relu()


def spread(w: dict[str, Tensor], b: Batch, summary: Tensor, state: Tensor) -> Tensor:
    ancestors, above = summary * (b.roots != torch.arange(len(b.roots)))[:, None], b.parents
    while (above != b.roots).any():  # The reach doubles each time.
        ancestors, above = torch.maximum(ancestors, ancestors.index_select(0, above)), above[above]
    parents, roots = b.parents[b.blocks], b.roots[b.blocks]
    previous = state.roll(1, 0) * (roots == roots.roll(1))[:, None]
    following = state.roll(-1, 0) * (roots == roots.roll(-1))[:, None]
    context = summary @ w["parent"] + ancestors @ w["ancestors"]
    return (summary.index_select(0, b.blocks) @ w["block"] + context.index_select(0, parents)
            + summary.index_select(0, roots) @ w["page"] + previous @ w["previous"] + following @ w["next"]
            + w["block_bias"]).relu()


def loss_of(b: Batch, odds: Tensor) -> Tensor:
    """Each page counts alike: its blocks' cross entropy by their words, and how far its expected F1 is from 1."""
    page = b.roots[b.blocks].unique(return_inverse=True)[1]

    def by_page(values: Tensor) -> Tensor:
        return torch.zeros(int(page.max()) + 1).index_add(0, page, values)
    wanted, taken = b.words * b.labels, b.words * odds.sigmoid()
    entropy = torch.nn.functional.binary_cross_entropy_with_logits(odds, b.labels, reduction="none")
    f1 = 2 * by_page(taken * b.labels) / (by_page(taken + wanted) + 1)
    return (by_page(entropy * b.words) / (by_page(b.words + wanted) + 1) * 2 + F1_WEIGHT * (1 - f1)).mean()


def new_model(pages: list[Page]) -> Model:
    sites = collections.defaultdict(set)
    for page in pages:
        for clue in numpy.unique(page.clues[:, 0]).tolist():
            sites[clue].add(page.site)
    hashes = sorted((clue for clue in sites if len(sites[clue]) >= LEAST_SITES), key=lambda clue: -len(sites[clue]))
    weights = {"clues": torch.zeros(min(len(hashes), MOST_CLUES), WIDTH),
               "measures": torch.randn(FEATURES, WIDTH) * 0.2, "bias": torch.full([WIDTH], 0.1)}
    for number in range(ROUNDS):
        weights |= {f"{number}.{name}": torch.randn([*rows, WIDTH]) * 0.12 for name, rows in ROUND_SHAPES.items()}
        weights[f"{number}.out_bias"] = torch.zeros([])
    return Model(hashes[:MOST_CLUES], {name: w.requires_grad_() for name, w in weights.items()})


def known_clues(page: Page, rows: dict[int, int]) -> Any:
    clues = page.clues.copy()
    clues[:, 0] = [rows.get(clue, -1) for clue in clues[:, 0].tolist()]
    return clues[clues[:, 0] >= 0]


def fit(pages: list[Page]) -> Model:
    torch.set_num_threads(1)
    torch.manual_seed(1)
    pages, chance = [page for page in pages if any(page.labels)], random.Random(1)
    model = new_model(pages)
    rows = {clue: row for row, clue in enumerate(model.hashes)}
    clues = {id(page): known_clues(page, rows) for page in pages}
    optimizer = torch.optim.AdamW([{"params": [w], "weight_decay": CLUE_DECAY if name == "clues" else DECAY}
                                   for name, w in model.weights.items()])
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimizer, RATE, total_steps=EPOCHS * (len(pages) // BATCH + 1))
    for _ in range(EPOCHS):
        chance.shuffle(pages)
        for start in range(0, len(pages), BATCH):
            batch = join(pages[start:start + BATCH], clues)
            optimizer.zero_grad()
            *earlier, last = (loss_of(batch, odds) for odds in model.judge(batch))
            (last + 0.3 * sum(earlier)).backward()
            torch.nn.utils.clip_grad.clip_grad_norm_(model.weights.values(), 1)
            optimizer.step()
            schedule.step()
    return model
