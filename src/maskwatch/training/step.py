"""One step of descent: forward, loss, backward, update."""

import torch
from torch import Tensor, nn
from torch.nn.parallel import DistributedDataParallel

from maskwatch.nets.network import Network
from maskwatch.training.hardware import Hardware
from maskwatch.training.objective import Objective
from maskwatch.training.optimisers import Optimisers
from maskwatch.training.targets import Targets

# Kernels are compiled and tuned, and optimisers make their state, before a graph can be captured.
STEPS_BEFORE_CAPTURE = 3


class Step:
    def __init__(
        self, network: Network, objective: Objective, optimisers: Optimisers, hardware: Hardware
    ) -> None:
        self.optimisers, self.hardware = optimisers, hardware
        self.max_norm = objective.recipe.max_gradient_norm
        self.weights = [weight for weight in network.parameters() if weight.requires_grad]
        self.network: nn.Module = network
        if hardware.processes > 1:
            self.network = DistributedDataParallel(network)
        self.forward = hardware.compile(self.network)
        self.objective = hardware.compile(objective.__call__)
        self.names: list[str] = []

    def __call__(self, images: Tensor, targets: Targets) -> Tensor:
        """The loss terms in the order of `names`, then the gradient's norm."""
        self.network.zero_grad()
        with self.hardware.autocast():
            maps = self.forward(images)
        terms = self.objective(images, maps, targets)
        self.names = list(terms)
        values = torch.stack(list(terms.values()))
        values.sum().backward()
        norm = nn.utils.clip_grad_norm_(self.weights, self.max_norm, foreach=True)
        self.optimisers.step()
        return torch.cat([values.detach(), norm[None]])


class GraphedStep(Step):
    """Replays the step as one CUDA graph, as small kernels take less time than their launches."""

    def __init__(
        self, network: Network, objective: Objective, optimisers: Optimisers, hardware: Hardware
    ) -> None:
        super().__init__(network, objective, optimisers, hardware)
        self.stream = torch.cuda.Stream()
        self.graph = torch.cuda.CUDAGraph()
        self.calls = 0

    def __call__(self, images: Tensor, targets: Targets) -> Tensor:
        self.calls += 1
        if self.calls <= STEPS_BEFORE_CAPTURE:
            self.stream.wait_stream(torch.cuda.current_stream())
            with torch.cuda.stream(self.stream):
                values = super().__call__(images, targets)
            torch.cuda.current_stream().wait_stream(self.stream)
            return values
        if self.calls == STEPS_BEFORE_CAPTURE + 1:
            self.inputs = [tensor.clone() for tensor in (images, *targets)]
            self.network.zero_grad()
            with torch.cuda.graph(self.graph, stream=self.stream):
                self.values = super().__call__(self.inputs[0], Targets(*self.inputs[1:]))
        for place, tensor in zip(self.inputs, (images, *targets), strict=True):
            place.copy_(tensor)
        self.graph.replay()
        return self.values


def make_step(
    network: Network, objective: Objective, optimisers: Optimisers, hardware: Hardware
) -> Step:
    # Uncompiled, the head copies its anchors to the device at each call, which cannot be captured.
    graphed = hardware.device.type == "cuda" and hardware.compiles and hardware.processes == 1
    return (GraphedStep if graphed else Step)(network, objective, optimisers, hardware)
