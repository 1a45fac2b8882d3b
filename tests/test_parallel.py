import itertools
import time

import pytest

from maskwatch.parallel import ordered_map


def test_results_keep_their_order_though_later_items_finish_first():
    def work(item):
        time.sleep((6 - item) / 500)
        return item

    assert list(ordered_map(work, range(6), 3)) == list(range(6))


def test_an_endless_source_is_read_only_a_little_ahead():
    source = itertools.count()
    results = ordered_map(str, source, 2)
    assert next(results) == "0"
    results.close()
    assert next(source) < 8


def test_results_before_a_failing_source_are_not_lost():
    def source():
        yield from range(3)
        raise OSError("gone")

    seen = []
    with pytest.raises(OSError, match="gone"):
        seen.extend(ordered_map(abs, source(), 4))
    assert seen == [0, 1, 2]
