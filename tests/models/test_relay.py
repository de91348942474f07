import time

import pytest

from gistline_models.relay import Relay


@pytest.mark.parametrize("threads", [1, 2, 5])
def test_each_item_runs_both_legs_and_few_wait_between(threads):
    begun, done, waiting = [], [], []

    def first(item):
        begun.append(item)
        waiting.append(len(begun) - len(done))
        return -item

    def second(baton):
        time.sleep(0.001)
        done.append(baton)

    Relay(first, second).run(range(200), threads)
    assert sorted(done) == list(range(-199, 1))
    assert max(waiting) <= 3 * threads


@pytest.mark.parametrize("threads", [1, 3])
def test_a_fault_in_any_thread_is_raised_and_ends_the_run(threads):
    done = []

    def second(baton):
        time.sleep(0.001)
        done.append(1 / (baton - 7))

    with pytest.raises(ZeroDivisionError):
        Relay(int, second).run(range(5000), threads)
    assert len(done) < 2500
