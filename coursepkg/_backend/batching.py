"""Batch sizes that suit the cache. For small batches, NumPy's call overhead exceeds the work."""

MAX_CHUNK_ELEMENTS = 2**17
MAX_BATCH_ELEMENTS = 2**16


def choose_chunk_size(batch_size: int, example_size: int) -> int:
    """Return how many training examples to gather and augment at once, in whole batches."""
    return batch_size * max(1, MAX_CHUNK_ELEMENTS // (batch_size * example_size))


def choose_prediction_batch_size(example_size: int) -> int:
    return min(max(MAX_BATCH_ELEMENTS // example_size, 32), 2048)
