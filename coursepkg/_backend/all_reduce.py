"""Worker threads that process shards of one batch, and sum intermediate results across them."""

from collections.abc import Callable, Sequence
from concurrent.futures import Executor
from contextvars import ContextVar, copy_context
from queue import SimpleQueue
from typing import Any

Queues = list[SimpleQueue[Any]]  # one for each worker

_worker_queues: ContextVar[tuple[Queues, Queues] | None] = ContextVar("queues", default=None)


class _WorkerStoppedError(Exception):
    """Another worker has stopped, so the sum will never be complete."""


def all_reduce_sum(*values: Any) -> tuple[Any, ...]:
    """Sum each argument over the workers. Outside `run_workers`, return them unchanged."""
    if (queues := _worker_queues.get()) is None:
        return values
    outgoing, incoming = queues
    _broadcast_message(values, outgoing)
    received = [queue.get() for queue in incoming]  # in one order, so all workers round alike
    if not all(received):
        raise _WorkerStoppedError
    return tuple(sum(others, first) for first, *others in zip(*received, strict=True))


def run_workers(jobs: Sequence[Callable[[], Any]], executor: Executor) -> list[Any]:
    """Run the first job in this thread and the others concurrently, and return their results."""
    queues: list[Queues] = [[SimpleQueue() for _ in jobs] for _ in jobs]  # [sender][receiver]

    def run_job(worker_index: int) -> Any:
        _worker_queues.set((queues[worker_index], [sent[worker_index] for sent in queues]))
        try:
            return jobs[worker_index]()
        except _WorkerStoppedError:
            return None  # the worker that stopped raises its own error
        finally:
            _broadcast_message(None, queues[worker_index])

    try:  # a copy of the context carries np.errstate along
        futures = [executor.submit(copy_context().run, run_job, k) for k in range(1, len(jobs))]
        return [copy_context().run(run_job, 0), *(future.result() for future in futures)]
    finally:
        _broadcast_message(None, queues[0])  # an interrupt may precede this thread's own job


def _broadcast_message(message: Any, queues: Queues) -> None:
    for queue in queues:
        queue.put(message)
