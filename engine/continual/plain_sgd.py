"""SGD and nothing more. On networks this small, torch.optim's bookkeeping costs as much as the step."""

from collections.abc import Iterable

import torch
from torch import Tensor


class PlainSgd:
    def __init__(self, parameters: Iterable[Tensor], lr: float) -> None:
        self.parameters, self.lr = list(parameters), lr

    def zero_grad(self) -> None:
        for parameter in self.parameters:
            parameter.grad = None

    def step(self) -> None:
        with torch.no_grad():
            for parameter in self.parameters:
                if parameter.grad is not None:
                    parameter.add_(parameter.grad, alpha=-self.lr)
