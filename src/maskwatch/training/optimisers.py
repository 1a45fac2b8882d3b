"""Optimisers whose rates are tensors, so that a CUDA graph can replay them as the rate changes."""

import math
from collections import defaultdict
from collections.abc import Iterator, Mapping
from typing import Any

import torch
from torch import Tensor, nn
from torch.optim import SGD, Adam, AdamW, Optimizer

from maskwatch.nets.network import Network
from maskwatch.training.recipe import Recipe

MOMENTUM = 0.95
FINAL_RATE = 0.01
LONGEST_WARMUP = 0.2
"""As a share of the budget, so that a short run reaches its full rate too."""


class Muon(Optimizer):
    """Momentum, orthogonalised by Newton-Schulz steps (Jordan and others, 2024).

    PyTorch's own takes only matrices, one at a time, in bfloat16, which most CPUs emulate.
    """

    @torch.no_grad()
    def step(self, closure: Any = None) -> Any:
        for group in self.param_groups:
            by_shape = defaultdict(list)
            for weight in group["params"]:
                if weight.grad is not None:
                    by_shape[weight.shape].append(weight)
            for weights in by_shape.values():
                self._update(weights, group["lr"], group["weight_decay"])

    def _update(self, weights: list[Any], rate: Tensor, decay: float) -> None:
        for weight in weights:
            if not self.state[weight]:
                self.state[weight]["momentum"] = torch.zeros_like(weight)
        gradients = [weight.grad for weight in weights]
        momenta = [self.state[weight]["momentum"] for weight in weights]
        torch._foreach_lerp_(momenta, gradients, 1 - MOMENTUM)
        nesterov = torch.stack(torch._foreach_lerp(gradients, momenta, MOMENTUM))
        update = orthogonalise(nesterov.flatten(2))
        # This scale gives the update the size of Adam's, so that one rate serves both.
        update = update * (rate * 0.2 * math.sqrt(max(update.shape[1:])))
        torch._foreach_mul_(weights, 1 - rate * decay)
        torch._foreach_sub_(weights, update.reshape(nesterov.shape).unbind())


def orthogonalise(matrices: Tensor) -> Tensor:
    """Push every singular value of (N, rows, columns) matrices near to one."""
    if matrices.shape[1] > matrices.shape[2]:
        return orthogonalise(matrices.mT).mT
    x: Tensor = matrices / (matrices.norm(dim=(1, 2), keepdim=True) + 1e-12)
    for _ in range(5):
        gram = x @ x.mT
        polynomial = torch.baddbmm(gram, gram, gram, beta=-4.775, alpha=2.0315)
        x = torch.baddbmm(x, polynomial, x, beta=3.4445)
    return x


def rate_at(recipe: Recipe, step: int, spent: float) -> float:
    """The rate for a step, with this share of the budget spent."""
    decay = {
        "linear": min((1 - spent) / 0.8, 1),
        "cosine": (1 + math.cos(math.pi * spent)) / 2,
        "constant": 1,
    }[recipe.schedule]
    warmth = max((step + 1) / (recipe.warmup_steps + 1), spent / LONGEST_WARMUP)
    return recipe.rate * min(warmth, 1) * max(decay, FINAL_RATE)


class Optimisers:
    """The recipe's optimisers as one. A frozen weight has no gradient, and is passed over."""

    def __init__(self, network: Network, recipe: Recipe, backbone: set[nn.Parameter]) -> None:
        self.weights = dict(network.named_parameters())
        device = next(network.parameters()).device
        outputs = set(network.outputs.parameters())
        members = defaultdict(list)
        for weight in self.weights.values():
            decays = weight.ndim == 4 and weight not in outputs
            # A depthwise filter is no matrix to orthogonalise.
            is_muon = recipe.optimiser == "muon" and decays and weight.shape[1] > 1
            members[is_muon, decays, weight in backbone].append(weight)
        groups: dict[bool, list[dict[str, Any]]] = {False: [], True: []}
        for (is_muon, decays, in_backbone), weights in members.items():
            groups[is_muon].append(
                {
                    "params": weights,
                    "lr": torch.tensor(recipe.rate, device=device),
                    "share": recipe.backbone_rate if in_backbone else 1.0,
                    "weight_decay": recipe.weight_decay * decays,
                }
            )
        self.parts = [_elementwise(recipe.optimiser, groups[False], device.type == "cuda")]
        if groups[True]:
            self.parts.append(Muon(groups[True], {}))

    def set_rate(self, rate: float) -> None:
        for part in self.parts:
            for group in part.param_groups:
                group["lr"].fill_(rate * group["share"])

    def step(self) -> None:
        for part in self.parts:
            part.step()

    def state(self) -> dict[str, Tensor]:
        """By the weight's name, so that it does not depend on how weights are grouped."""
        return {
            f"{name}/{key}": value
            for name, weight, part in self._owners()
            for key, value in part.state.get(weight, {}).items()
        }

    def load(self, tensors: Mapping[str, Tensor]) -> None:
        owners = {name: (weight, part) for name, weight, part in self._owners()}
        for path, value in tensors.items():
            name, key = path.split("/")
            weight, part = owners[name]
            # Fused kernels need the state laid out in memory as the weight is.
            place = torch.empty_like(weight if value.ndim else value, device=weight.device)
            part.state[weight][key] = place.copy_(value)

    def _owners(self) -> Iterator[tuple[str, nn.Parameter, Optimizer]]:
        names = {weight: name for name, weight in self.weights.items()}
        for part in self.parts:
            for group in part.param_groups:
                yield from ((names[weight], weight, part) for weight in group["params"])


def _elementwise(name: str, groups: list[dict[str, Any]], on_gpu: bool) -> Optimizer:
    if name == "sgd":
        sgd = SGD(groups, momentum=0.9, nesterov=True, fused=True)
        for group in groups:  # the fused kernel fails if a thawed weight lacks what the rest have
            for weight in group["params"]:
                sgd.state[weight]["momentum_buffer"] = torch.zeros_like(weight)
        return sgd
    if name == "adam":
        return Adam(groups, fused=True, capturable=on_gpu)
    return AdamW(groups, betas=(0.9, 0.99), fused=True, capturable=on_gpu)
