"""Convolutional networks against PyTorch: training, prediction and memory."""

import copy
import multiprocessing
from concurrent.futures import ProcessPoolExecutor
from functools import partial

import numpy as np
import torch

from benchmarks.networks import PEERS, Workload, ours, peer_module, pytorch, rows, stack
from benchmarks.timing import print_table, race, ratios
from coursepkg import datasets, nn, optim


def lenet(channels: int = 1, side: int = 28) -> list[nn.Layer]:
    return [
        *(nn.Conv2D(channels, 6, 5, padding=2), nn.MaxPool2D(2), nn.ReLU()),
        *(nn.Conv2D(6, 16, 5), nn.MaxPool2D(2), nn.ReLU(), nn.Flatten()),
        *stack(nn.ReLU, 16 * (side // 4 - 2) ** 2, 120, 84, 10),
    ]


def cnn(channels: int = 1, side: int = 28) -> list[nn.Layer]:
    return [
        *(nn.Conv2D(channels, 16, 3, padding=1), nn.MaxPool2D(2), nn.ReLU()),
        *(nn.Conv2D(16, 32, 3, padding=1), nn.MaxPool2D(2), nn.ReLU(), nn.Flatten()),
        nn.Dense(32 * (side // 4) ** 2, 10),
    ]


def densenet(channels: int = 1, side: int = 28) -> list[nn.Layer]:
    return list(nn.densenet(channels, blocks=(4, 4, 4), stem_stride=2).layers)


def image_workloads(colour: bool = False) -> dict[str, Workload]:
    X, y = datasets.fashion().train
    X, y = X[:3072].copy(), y[:3072].copy()
    if colour:  # three pictures as the channels of one
        X = np.pad(np.hstack([X, X[::-1], np.roll(X, 1, axis=0)]), [(0, 0), (0, 0), (2, 2), (2, 2)])
    loss, momentum = nn.SoftmaxCrossEntropy(), partial(optim.SGD, 0.05, momentum=0.9)
    table = [(lenet, optim.Adam, 3072), (cnn, optim.Adam, 2048), (densenet, momentum, 1536)]
    return {
        make.__name__: Workload(partial(make, *X.shape[1:3]), X[:m], y[:m], loss, optimizer, 64, 1)
        for make, optimizer, m in table
    }


def images(rounds: int) -> None:
    print_table(
        ["Workload", "Our step", *PEERS[:2]], (row[:4] for row in rows(image_workloads(), rounds))
    )


def _prediction(work: Workload, rounds: int) -> list[str]:
    @torch.inference_mode()
    def predict(module: torch.nn.Module, X: torch.Tensor) -> torch.Tensor:
        return torch.cat([module(batch) for batch in X.split(64)])

    X = torch.from_numpy(work.X)
    jobs = {
        "ours": partial(work.model().predict, work.X),
        "PyTorch": partial(predict, peer_module(work, False).eval(), X),
        "tuned PyTorch": partial(predict, peer_module(work, True).eval(), X),
    }
    return ratios(race(jobs, rounds), PEERS[:2])


def _memory_growth(name: str, use_pytorch: bool) -> float:
    """In a fresh Linux process: by how many megabytes training raises the peak memory."""

    def kilobytes(field: str) -> int:
        with open("/proc/self/status") as status:
            return next(int(line.split()[1]) for line in status if line.startswith(field))

    work = image_workloads()[name]
    torch.optim.Adam([torch.zeros(1)])  # its first use imports much, which is no fault of training
    with open("/proc/self/clear_refs", "w") as control:
        control.write("5")  # forget the peak that loading the data made
    before = kilobytes("VmRSS")
    (pytorch(work, False) if use_pytorch else ours(work))()
    return (kilobytes("VmHWM") - before) / 1024


def _memory(name: str, use_pytorch: bool) -> str:
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return f"{pool.submit(_memory_growth, name, use_pytorch).result():.0f} MB"


def image_variants(rounds: int) -> None:
    table, colour = [], image_workloads(colour=True)
    for name, work in image_workloads().items():
        variants = {
            "8": copy.replace(work, X=work.X[:256], y=work.y[:256], batch_size=8),
            "256": copy.replace(work, batch_size=256),
            "colour": colour[name],
        }
        cells = [" / ".join(row[2:4]) for row in rows(variants, rounds)]
        memory = f"{_memory(name, False)} / {_memory(name, True)}"
        table.append([name, *cells, " / ".join(_prediction(work, rounds)), memory])
    header = [
        "Workload",
        "Batch 8",
        "Batch 256",
        "32 x 32 colour",
        "Prediction",
        "Memory, ours / PyTorch",
    ]
    print_table(header, table)
