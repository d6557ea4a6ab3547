"""Writes a program for each common op, with ExecuTorch's exporter.

Usage: export_executorch.py FOLDER
"""

import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import torch
from executorch.exir import EdgeCompileConfig, to_edge
from torch import nn
from torch.nn import functional

ONE_OP: dict[str, Callable[[Any], Any]] = {
    "add": lambda x: x + x,
    "add_int32": lambda x: (x * 100).int() + 3,
    "argmax": lambda x: x.argmax(1),
    "avg_pool": nn.AvgPool2d(2),
    "batch_norm": nn.BatchNorm2d(4),
    "bmm": lambda x: x[0] @ x[0],
    "cat": lambda x: torch.cat([x, x], 1),
    "clamp": lambda x: x.clamp(0, 0.5),
    "conv2d": nn.Conv2d(4, 2, 3),
    "conv_transpose": nn.ConvTranspose2d(4, 2, 3, 2),
    "cumsum": lambda x: x.cumsum(3),
    "div": lambda x: x / (x + 2),
    "embedding": lambda x: functional.embedding((x[0, 0] > 0).long(), x[0, 1]),
    "exp": torch.exp,
    "gelu": nn.GELU(),
    "hardtanh": nn.ReLU6(),
    "layer_norm": nn.LayerNorm(8),
    "linear": nn.Linear(8, 3),
    "log_softmax": nn.LogSoftmax(1),
    "max_pool": nn.MaxPool2d(2),
    "mean": lambda x: x.mean([2, 3]),
    "mul_half": lambda x: (x.half() * x.half()).float(),
    "pad": nn.ZeroPad2d(1),
    "permute": lambda x: x.permute(0, 2, 3, 1).contiguous(),
    "pow": lambda x: x**3,
    "relu": nn.ReLU(),
    "sigmoid": torch.sigmoid,
    "slice": lambda x: x[:, 1:3, ::2].contiguous(),
    "softmax": nn.Softmax(1),
    "sum": lambda x: x.sum(1),
    "tanh": torch.tanh,
    "topk": lambda x: x.topk(2)[0],
    "upsample": nn.Upsample(scale_factor=2, mode="bilinear"),
    "where": lambda x: torch.where(x > 0, x, -x),
}


class Program(nn.Module):  # type: ignore[misc]
    def __init__(self, body: Callable[[Any], Any]) -> None:
        super().__init__()
        self.body = body

    def forward(self, x: Any) -> Any:
        return self.body(x)


def main() -> None:
    for name, body in ONE_OP.items():
        exported = torch.export.export(Program(body).eval(), (torch.zeros(1, 4, 8, 8),))
        edge = to_edge(exported, compile_config=EdgeCompileConfig(_skip_dim_order=True))
        Path(sys.argv[1], f"{name}.pte").write_bytes(edge.to_executorch().buffer)


if __name__ == "__main__":
    main()
