import threading
from itertools import count, islice

import numpy as np
import pytest

from vidcodex.features.backbone import SharedBatches
from vidcodex.utils import parallel
from vidcodex.utils.parallel import as_done, in_order, map_on_cores


def test_results_come_in_order_and_few_items_are_taken_ahead():
    items = count()
    assert list(islice(map_on_cores(abs, items), 3)) == [0, 1, 2]
    assert next(items) < 10_000


def test_a_slow_item_holds_up_no_other():
    last_is_done = threading.Event()

    def work(number):
        if number == 99:
            last_is_done.set()
        return number or last_is_done.wait(10)

    assert list(in_order(as_done(work, range(100), at_once=2))) == [True, *range(1, 100)]


def test_clips_that_wait_together_share_a_batch_and_get_their_own_rows():
    sizes, arrived = [], threading.Barrier(6)

    def run(images):
        sizes.append(len(images))
        threading.Event().wait(0.05)
        return images.astype(np.float32) * 2

    batches = SharedBatches(run, size=64, multiple=4)

    def features(number):
        arrived.wait()
        return batches(np.full((number, 1), number, np.uint8))[:, 0].tolist()

    results = in_order(as_done(features, range(1, 7), at_once=6))
    assert list(results) == [[2 * number] * number for number in range(1, 7)]
    assert len(sizes) < 6
    assert not any(size % 4 for size in sizes)


def test_a_batch_that_fails_fails_its_caller():
    with pytest.raises(ZeroDivisionError):
        SharedBatches(lambda images: 1 / 0, size=4, multiple=4)(np.zeros((1, 1), np.uint8))


@pytest.mark.parametrize(("quota", "limit"), [("50000 100000", 1), ("max 100000", 10**6)])
def test_a_containers_quota_limits_the_cores(tmp_path, monkeypatch, quota, limit):
    monkeypatch.setattr(parallel, "CPU_QUOTA", tmp_path / "cpu.max")
    visible = parallel.core_count()
    (tmp_path / "cpu.max").write_text(quota)
    assert parallel.core_count() == min(visible, limit)
