import json
import zipfile

import numpy as np
import pytest

import coursepkg
from coursepkg import datasets, linear, metrics, nn


def make_network(hidden=4, activation=nn.ReLU):
    return nn.Sequential(nn.Dense(3, hidden), activation(), nn.Dense(hidden, 2))


def test_models_and_estimators_share_a_file(tmp_path):
    data, model = datasets.penguins(), make_network().astype("float64")
    names = np.array(data.classes)[data.y]
    classifier = linear.LogisticRegression(l2=2.0).fit(data.X, names)
    coursepkg.save({"network": model, "classifier": classifier}, tmp_path / "both.npz")
    loaded = coursepkg.load(tmp_path / "both.npz")
    assert np.array_equal(loaded["network"].predict(np.eye(3)), model.predict(np.eye(3)))
    assert np.array_equal(loaded["classifier"].predict(data.X), classifier.predict(data.X))
    assert repr(loaded["classifier"]) == repr(classifier)


def test_file_of_format_1_still_opens():
    X, y = datasets.digits(flat=True).val
    with np.load(datasets.DIGIT_READER) as file:
        assert json.loads(file["contents"].item())["format"] == 1
    assert metrics.accuracy(y, nn.load(datasets.DIGIT_READER).predict(X).argmax(axis=1)) > 0.9


def test_damaged_file_is_refused_and_changes_nothing(tmp_path):
    path, source, model = tmp_path / "model.npz", make_network(), make_network()
    source.save(path)
    whole, before = path.read_bytes(), model.predict(np.eye(3))
    flipped = bytearray(whole)
    flipped[whole.index(source[2].W.tobytes())] ^= 1
    for content in [*(whole[:size] for size in range(0, len(whole), 97)), flipped, b"a,b\n1,2"]:
        path.write_bytes(content)
        with pytest.raises(ValueError, match=r"Cannot load .*model\.npz"):
            model.load(path)
    assert np.array_equal(model.predict(np.eye(3)), before)
    path.write_bytes(whole)
    assert np.array_equal(model.load(path).predict(np.eye(3)), source.predict(np.eye(3)))


@pytest.mark.parametrize(
    "other", [make_network(5), make_network(activation=nn.Tanh), linear.LinearRegression()]
)
def test_another_architecture_is_refused_and_changes_nothing(tmp_path, other):
    other.save(tmp_path / "other.npz")
    model = make_network()
    before = model.predict(np.eye(3))
    with pytest.raises(ValueError, match="but this model is"):
        model.load(tmp_path / "other.npz")
    assert np.array_equal(model.predict(np.eye(3)), before)


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        (b'"format": 1', b'"format": 2', "upgrade"),
        (b"nn.ReLU", b"os.system", "uses the class"),
        (b"nn.ReLU", b"nn.load", "uses the class"),
        (b'"n_in": 3', b'"n_in": 7', "shapes"),
        (b"array0", b"array9", "does not fit"),
    ],
)
def test_altered_description_is_refused(tmp_path, old, new, words):
    make_network().save(path := tmp_path / "model.npz")
    with np.load(path) as file:
        arrays = dict(file)
    np.savez(path, **arrays | {"contents": np.array(arrays["contents"].item().replace(old, new))})
    with pytest.raises(ValueError, match=words):
        nn.load(path)


def test_failed_save_keeps_the_old_file(tmp_path, monkeypatch):
    make_network().save(path := tmp_path / "model.npz")
    before = path.read_bytes()

    def disk_full(file, **arrays):
        file.write(b"PK")
        raise OSError("No space left on device")

    monkeypatch.setattr(np, "savez", disk_full)
    with pytest.raises(OSError, match="No space"):
        make_network().save(path)
    assert path.read_bytes() == before
    assert zipfile.is_zipfile(path)
    assert list(tmp_path.iterdir()) == [path]
