"""Ordered, bounded work on threads. Decoders and runtimes release the GIL, so threads scale."""

from collections import deque
from collections.abc import Callable, Generator, Iterable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

import numpy as np

Item = TypeVar("Item")
Result = TypeVar("Result")


def ordered_map(
    work: Callable[[Item], Result], items: Iterable[Item], workers: int
) -> Generator[Result, None, None]:
    """Like `map`, on threads, reading only a few items ahead so that memory stays flat."""
    if workers == 1:
        yield from map(work, items)
        return
    # glibc returns freed blocks to the kernel, and faults them in for the next picture, unless
    # it has freed a larger one before. This one is never touched, and saves a tenth of the time.
    np.empty(30 * 2**20, np.uint8)
    pending: deque[Future[Result]] = deque()
    failure = None
    pool = ThreadPoolExecutor(workers, thread_name_prefix="maskwatch")
    try:
        remaining = iter(items)
        while True:
            try:
                item = next(remaining)
            except StopIteration:
                break
            except Exception as error:  # the results before it are still owed
                failure = error
                break
            pending.append(pool.submit(work, item))
            if len(pending) > 2 * workers:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
        if failure:
            raise failure
    finally:
        pool.shutdown(cancel_futures=True)
