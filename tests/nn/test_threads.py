"""Sharding a batch across threads changes nothing but the time."""

import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from threadpoolctl import threadpool_info, threadpool_limits

from coursepkg import nn, optim, regularization, training
from coursepkg._backend import all_reduce, blas, data_parallel

pytestmark = pytest.mark.skipif(not threadpool_info(), reason="this BLAS names no thread count")


@pytest.fixture(autouse=True, scope="module")
def worker_counts():
    """Split even tiny batches, and record each number of workers."""
    sizes, run = [], all_reduce.run_workers
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(data_parallel, "MIN_SHARD_PIXELS", 1)
        patch.setattr(data_parallel, "MIN_FEATURE_MAP_PIXELS", 20)
        patch.setattr(
            all_reduce, "run_workers", lambda jobs, pool: sizes.append(len(jobs)) or run(jobs, pool)
        )
        yield sizes


class Centred(nn.Layer):
    """A user's layer that needs the whole batch."""

    def forward(self, a):
        return a - a.mean(axis=0)

    backward = forward


def make_chain(*middle):
    first = nn.Conv2D(2, 3, 3, padding=1), nn.BatchNorm(3), nn.ReLU()
    last = nn.Conv2D(3, 4, 3), nn.MaxPool2D(2), nn.Flatten(), nn.BatchNorm(36), nn.Dense(36, 3)
    return nn.Sequential(*first, *middle, *last, seed=0).astype("float64")


MODELS = {
    "chain": make_chain,
    "dropout": lambda: make_chain(nn.Dropout(0.3)),
    "own layer": lambda: make_chain(Centred()),
    "resnet": lambda: nn.resnet(2, 3, channels=3, blocks=(1, 1), seed=0).astype("float64"),
    "csp": lambda: nn.densenet(
        2, 3, growth=2, blocks=(2, 1), stem_channels=4, fusion="both", seed=0
    ).astype("float64"),
}


def make_data(m, offset=0):
    rng = np.random.default_rng(m)
    return rng.normal(offset, size=(m, 2, 8, 8)), rng.integers(3, size=m)


def train_model(model, X, y, threads, **options):
    with threadpool_limits(threads):
        return training.fit(
            model,
            X,
            y,
            loss=nn.SoftmaxCrossEntropy(),
            optimizer=optim.SGD(options.pop("lr", 0.01), momentum=0.5),
            progress=False,
            **{"epochs": 2, "batch_size": 17} | options,
        )


@pytest.mark.parametrize("name", MODELS)
@settings(max_examples=6)
@given(m=st.integers(17, 45), threads=st.integers(2, 4), offset=st.sampled_from([0, 50]))
def test_threads_give_the_result_of_one(worker_counts, name, m, threads, offset):
    (X, y), serial, parallel = make_data(m, offset), MODELS[name](), MODELS[name]()
    options = {"validation": (X, y), "penalties": regularization.L2(0.1)}
    worker_counts.clear()
    expected = train_model(serial, X, y, 1, **options)
    assert not worker_counts
    history = train_model(parallel, X, y, threads, **options)
    assert max(worker_counts) == threads
    for quantity in ("loss", "val_loss"):
        np.testing.assert_allclose(history[quantity], expected[quantity], rtol=1e-8)
    for actual, expected_arrays in zip(parallel.snapshot(), serial.snapshot(), strict=True):
        for key in actual:
            np.testing.assert_allclose(actual[key], expected_arrays[key], atol=1e-8)


def test_large_mean_is_taken_out_by_all_threads_alike():
    X, y = make_data(34, offset=1e6)
    models = [make_chain(), make_chain()]
    models = [nn.Sequential(nn.BatchNorm(2), *model.layers, dtype="float64") for model in models]
    first, second = (train_model(model, X, y, 1 + k)["loss"] for k, model in enumerate(models))
    np.testing.assert_allclose(second, first, rtol=1e-7)


def test_same_seed_gives_the_same_bits():
    assert train_model(make_chain(), *make_data(40), 3) == train_model(
        make_chain(), *make_data(40), 3
    )


def test_users_hook_sees_the_whole_batch():
    class RecordBatchSize(training.Callback):
        def before_step(self, run):
            batch_sizes.append(len(run.model[2].saved))

    batch_sizes = []
    train_model(make_chain(), *make_data(34), 2, callbacks=RecordBatchSize())
    assert batch_sizes == [17] * 4


def test_model_with_a_forward_pass_of_its_own_keeps_it():
    class Doubled(nn.Sequential):
        def forward(self, a):
            return 2 * super().forward(a)

    X, _ = make_data(20)
    with threadpool_limits(2):
        doubled = Doubled(*make_chain().layers, dtype="float64").predict(X)
    np.testing.assert_allclose(doubled, 2 * make_chain().predict(X))


def test_errors_name_the_layer_and_the_whole_batch():
    with threadpool_limits(2), pytest.raises(ValueError, match=r"Layer 6, Batch.*\(20, 64\)"):
        make_chain().predict(np.zeros((20, 2, 10, 10)))


@pytest.mark.filterwarnings("error")
def test_divergence_is_reported_once_and_leaves_no_thread_behind():
    before = threading.active_count()
    with pytest.raises(training.DivergenceError):
        train_model(make_chain().astype("float32"), *make_data(40), 2, lr=1e30)
    assert threading.active_count() == before


def test_blas_gets_its_threads_back():
    with threadpool_limits(2):
        make_chain().predict(make_data(20)[0])
        assert {pool["num_threads"] for pool in threadpool_info()} == {2}


@pytest.mark.parametrize("failing", range(3))
@pytest.mark.parametrize("error", [KeyboardInterrupt, MemoryError])
def test_failing_worker_does_not_leave_the_others_waiting(failing, error):
    def raise_error():
        raise error

    jobs = [raise_error if k == failing else lambda: all_reduce.all_reduce_sum(1) for k in range(3)]
    with ThreadPoolExecutor(2) as executor, pytest.raises(error):
        all_reduce.run_workers(jobs, executor)


def test_each_worker_limits_blas_and_frozen_layers_match_one_thread(monkeypatch):
    thread_ids, limit = set(), blas.limit_to_one_thread
    monkeypatch.setattr(
        blas, "limit_to_one_thread", lambda: thread_ids.add(threading.get_ident()) or limit()
    )
    for frozen_count in (1, 4):
        losses = []
        for threads in (1, 3):
            model = make_chain()
            model[:frozen_count].frozen = True
            losses.append(train_model(model, *make_data(40), threads)["loss"])
        np.testing.assert_allclose(*losses, rtol=1e-8)
    assert len(thread_ids) >= 3
