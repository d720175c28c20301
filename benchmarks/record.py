"""Record the histories that lessons 10 and 11 plot: python -m benchmarks.record depth"""

import json
from functools import partial

import typer

from coursepkg import datasets, nn, optim, training
from coursepkg.datasets.tabular import DATA

resnet = partial(nn.resnet, 1, channels=16, stem_stride=2)
densenet = partial(nn.densenet, 1, blocks=(4, 4, 4), stem_channels=48, stem_stride=2)
EXPERIMENTS = {
    "depth": {
        "plain, 9 layers": partial(resnet, blocks=(2, 2), shortcuts=False),
        "plain, 33 layers": partial(resnet, blocks=(8, 8), shortcuts=False),
        "residual, 33 layers": partial(resnet, blocks=(8, 8)),
        "dense, 34 layers": partial(densenet, growth=6, blocks=(8, 8), stem_channels=16),
    },
    "fusion": {
        "DenseNet": densenet,
        "CSP": partial(densenet, fusion="both"),
        "fusion first": partial(densenet, fusion="first"),
        "fusion last": partial(densenet, fusion="last"),
    },
}


def main(name: str) -> None:
    """Train each model of the experiment NAME (depth or fusion) with three seeds."""
    data, runs = datasets.fashion(), {}
    for label, make in EXPERIMENTS[name].items():
        runs[label] = []
        for seed in range(3):
            history = training.fit(
                make(seed=seed),
                *data.train,
                loss=nn.SoftmaxCrossEntropy(),
                optimizer=optim.SGD(0.05, momentum=0.9),
                epochs=6,
                seed=seed,
                validation=data.val,
                callbacks=optim.CosineDecay(),
            )
            runs[label].append({k: [round(v, 4) for v in values] for k, values in history.items()})
    record = {"command": f"python -m benchmarks.record {name}", "runs": runs}
    (DATA / f"histories_{name}.json").write_text(json.dumps(record) + "\n")


if __name__ == "__main__":
    typer.run(main)
