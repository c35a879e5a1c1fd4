"""Eager PyTorch with its fused Adam, checked after each epoch."""

import time

import torch

from benchmarks.peers.tuning import BATCH, Data, Trial


def train(data: Data, width: int, rate: float, seconds: float) -> Trial:
    torch.manual_seed(0)
    inputs, labels, weights = map(torch.from_numpy, (data.inputs, data.labels, data.weights))
    network = torch.nn.Sequential(
        torch.nn.Linear(inputs.shape[1], width),
        torch.nn.ReLU(),
        torch.nn.Linear(width, labels.shape[1]),
    )
    adam = torch.optim.Adam(network.parameters(), rate, fused=True)
    batches = list(zip(*(part.split(BATCH) for part in (inputs, labels, weights)), strict=True))
    ones, specified = labels > 0, weights > 0
    started = time.perf_counter()
    while True:
        for rows, targets, mask in batches:
            adam.zero_grad()
            torch.nn.functional.binary_cross_entropy_with_logits(
                network(rows), targets, mask
            ).backward()
            adam.step()
        with torch.no_grad():
            wrong = int((((network(inputs) > 0) != ones) & specified).any(dim=1).sum())
        trial = Trial(time.perf_counter() - started, wrong)
        if not wrong or trial.seconds >= seconds:
            return trial
