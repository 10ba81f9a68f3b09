import threading
import time

import cv2
import pytest
from threadpoolctl import threadpool_info, threadpool_limits

from stereoface.threads import on_two_cores
from stereoface.workflows.batches import run_batch
from stereoface.workflows.options import Options


def blas_threads(_=None):
    return max(each["num_threads"] for each in threadpool_info() if each["user_api"] == "blas")


@pytest.mark.parametrize("jobs", [1, 3])
def test_a_batch_works_on_own_threads_only_and_leaves_the_callers_setting(jobs):
    with threadpool_limits(2):
        assert list(run_batch(blas_threads, range(9), 9, "", Options(jobs=jobs))) == [1] * 9
        assert blas_threads() == 2


def test_opencvs_setting_comes_back_when_the_last_of_two_overlapping_batches_ends():
    before = cv2.getNumThreads()
    cv2.setNumThreads(2)
    one, other = (
        run_batch(lambda _: cv2.getNumThreads(), range(2), 2, "", Options(jobs=1)) for _ in range(2)
    )
    assert (next(one), next(other), list(one), list(other)) == (1, 1, [1], [1])
    assert cv2.getNumThreads() == 2
    cv2.setNumThreads(before)


def test_two_views_run_side_by_side_unless_a_batch_has_the_cores():
    meeting = threading.Barrier(2, timeout=30)
    assert sorted(on_two_cores(lambda _: meeting.wait(), "ab")) == [0, 1]

    def threads_used(_):
        return len(set(on_two_cores(lambda _: time.sleep(0.05) or threading.get_ident(), "ab")))

    assert list(run_batch(threads_used, range(2), 2, "", Options(jobs=2))) == [1, 1]
