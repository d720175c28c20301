"""Write the files that users store, with the coursepkg release that is installed.

    python write_fixtures.py 0.1.0

Run this once per release, in an environment that has that release. The output is never edited.
"""

import csv
import json
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
from stored_inputs import IMAGES, LABELS, TABLE, Scale, X, predict_all, y

import coursepkg
from coursepkg import linear, nn, optim, probabilistic, tables, training

ANSWERS = {
    "sigmoid": "return 1 / (1 + np.exp(-z))",
    "huber_loss": "r = abs(residuals)\n    return np.where(r <= delta, r**2 / 2, "
    "delta * (r - delta / 2)).mean()",
    "column_means": "return X.mean(axis=0)",
}
SUBMISSIONS = {
    "diazana_11_901_hw1.ipynb": ANSWERS,
    "libo_LATE_12_902_hw1.ipynb": ANSWERS | {"huber_loss": "return (residuals**2 / 2).mean()"},
    "Zoë Roy_6_assignsubmission_file/hw1.ipynb": {"sigmoid": "return 1 / (1 + np.exp(z))"},
    "blank.ipynb": {},
}


def train_network(model, inputs):
    options = {"loss": nn.SoftmaxCrossEntropy(), "optimizer": optim.Adam(0.01), "progress": False}
    training.fit(model, inputs, LABELS, epochs=3, batch_size=8, **options)
    return model


def make_models():
    dense = nn.Sequential(
        *(nn.Dense(3, 4, init="he"), nn.BatchNorm(4, momentum=0.2), nn.LeakyReLU(0.1)),
        *(nn.Dropout(0.2), nn.Dense(4, 4), nn.Sigmoid(), nn.Dense(4, 3)),
        seed=0,
        dtype="float64",
    )
    convolutional = nn.Sequential(
        *(nn.Conv2D(1, 3, (3, 2), stride=(1, 2), padding=1), nn.ReLU(), nn.MaxPool2D(2)),
        nn.Residual(nn.Conv2D(3, 2, 1), nn.Conv2D(3, 2, 1, bias=False)),
        *(nn.AvgPool2D(2, stride=1), nn.Tanh(), nn.Flatten(), nn.Dense(6, 3)),
        seed=0,
    )
    global_max = nn.Sequential(nn.Conv2D(1, 3, 3), nn.GlobalMaxPool2D(), seed=0)
    densenet = nn.densenet(1, 3, growth=2, blocks=(1, 1), stem_channels=4, fusion="both", seed=0)
    regression = nn.Sequential(nn.Dense(3, 2), nn.Tanh(), nn.Dense(2, 1), seed=0)
    names = np.array(["ant", "bee", "fly"])[LABELS]
    return {
        "dense": train_network(dense, X),
        "custom": train_network(nn.Sequential(nn.Dense(3, 3), Scale(3), seed=0), X),
        "convolutional": train_network(convolutional, IMAGES),
        "global_max": train_network(global_max, IMAGES),
        "densenet": train_network(densenet, IMAGES),
        "resnet": train_network(nn.resnet(1, 3, channels=2, blocks=(1,), seed=0), IMAGES),
        "ridge": linear.LinearRegression(l2=1.0).fit(X, y),
        "lasso": linear.LinearRegression(l1=2.0).fit(TABLE[["a", "b"]].fillna(0), y),
        "logistic": linear.LogisticRegression().fit(X, LABELS == 0),
        "softmax": linear.LogisticRegression(l2=0.5).fit(X, names),
        "one_vs_all": linear.LogisticRegression(multiclass="one-vs-all").fit(X, LABELS),
        "mixture": probabilistic.MixtureDensityRegressor(2, hidden=(3,), restarts=1).fit(X, y),
        "laplace": probabilistic.Laplace(regression, alpha=2.0, beta=3.0).fit(X, y),
        "laplace_regressor": probabilistic.LaplaceRegressor((2,), prior="input", modes=2).fit(X, y),
        "laplace_classifier": probabilistic.LaplaceClassifier((2,), last_layer=True, modes=1).fit(
            X, names == "ant"
        ),
        "encoder": tables.Encoder(max_categories=2).fit(TABLE),
    }


def run_command(directory, *arguments):
    subprocess.run([sys.executable, "-m", "coursepkg", *arguments], cwd=directory, check=True)


def write_submission(path, handout, answers):
    notebook = json.loads(handout.read_bytes())
    for cell in notebook["cells"]:
        source = "".join(cell["source"])
        for name, body in answers.items():
            if source.startswith(f"def {name}("):
                source = source.replace("raise NotImplementedError", body)
        if source.startswith("**Your answer") and answers:
            source += "Each bird would be its own nearest neighbour."
        cell["source"] = source
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(notebook, indent=1), encoding="utf-8")


def write_results(directory):
    run_command(directory, "template", "private.py")
    options = "--private", "private.py", "--question-points", "2", "--out", "hw1"
    run_command(directory, "release", "00", "sigmoid", *options)
    (directory / "private.py").unlink()
    for name, answers in SUBMISSIONS.items():
        handout = directory / "hw1/handout/hw1.ipynb"
        write_submission(directory / "submissions" / name, handout, answers)
    (directory / "submissions/damaged.ipynb").write_text("{")
    run_command(directory, "grade", "hw1", "submissions", "--out", "results")
    with (directory / "results/marks.csv").open(encoding="utf-8-sig", newline="") as file:
        rows = list(csv.DictReader(file))
    for row in rows:
        if row["student"] in ("diazana_11", "libo_12"):
            row |= {"points": "1.5", "comment": "Right, but say why."}
    rows.append({"student": "libo_12", "item": "huber_loss", "points": "0.75"})
    rows.append({"student": "damaged", "item": "total", "points": "3", "comment": "On paper."})
    with (directory / "results/marks.csv").open("w", encoding="utf-8-sig", newline="") as file:
        writer = csv.DictWriter(file, rows[0])
        writer.writeheader()
        writer.writerows(rows)
    run_command(directory, "grade", "hw1", "submissions", "--out", "results")
    shutil.rmtree(directory / "results/feedback")  # rewritten by every run


def write_fixtures(directory):
    directory.mkdir()
    models = make_models()
    coursepkg.save(models, directory / "models.npz")
    np.savez(directory / "predictions.npz", **predict_all(models))
    write_results(directory)
    run_command(directory, "start", "workspace", "--copy-only")
    for path in (directory / "workspace").glob("*.ipynb"):
        if path.name[:2] not in ("00", "03", "15"):
            path.unlink()


if __name__ == "__main__":
    write_fixtures(Path(sys.argv[1]))
