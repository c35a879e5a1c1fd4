"""Writes pytorch-*.onnx here: half adders, as both of PyTorch's exporters save them.

Needs torch, onnx and onnxscript.
"""

from pathlib import Path

import onnx
import torch
from torch import nn

ROWS = torch.tensor([[0.0, 0], [0, 1], [1, 0], [1, 1]])
CELLS = torch.tensor([[0.0, 0], [0, 1], [0, 1], [1, 0]])


def trained(*layers):
    network = nn.Sequential(*layers).eval()
    optimizer = torch.optim.Adam(network.parameters(), 0.03)
    for _ in range(400):
        optimizer.zero_grad()
        nn.functional.binary_cross_entropy_with_logits(network(ROWS), CELLS).backward()
        optimizer.step()
    return network


def export(name, network, example, **options):
    path = Path(__file__).with_name(f"pytorch-{name}.onnx")
    torch.onnx.export(network.eval(), (example,), path, **options)
    # The exporter records a stack trace on every node.
    model = onnx.load(path, load_external_data=False)
    for node in model.graph.node:
        node.ClearField("metadata_props")
    path.write_bytes(model.SerializeToString())


torch.manual_seed(0)
logits = trained(
    nn.Linear(2, 24),
    nn.LeakyReLU(0.2),
    nn.Dropout(),
    nn.Linear(24, 16, bias=False),
    nn.Hardtanh(),
    nn.Linear(16, 2),
)
whole = nn.Sequential(nn.Flatten(), logits, nn.Sigmoid())
export("dynamo", whole, ROWS, dynamic_shapes=({0: "batch"},))
export("torchscript", whole, ROWS, dynamo=False)
export("one-row", nn.Sequential(logits, nn.Sigmoid()), ROWS[0], dynamo=False)
export("logits", logits, ROWS[:1], dynamo=False)
