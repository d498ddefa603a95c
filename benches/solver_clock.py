"""The CPU time inside liblinear and libsvm: the floor of `evaluate` and `train`."""

import time
from contextlib import contextmanager
from unittest.mock import patch

from sklearn.svm import _liblinear, _libsvm


@contextmanager
def solver_times_s():
    """Yields a list that gains the seconds of each SVM that is solved, on any thread."""
    times_s = []

    def clocked(solve):
        def timed(*arguments, **options):
            start_s = time.thread_time()
            solution = solve(*arguments, **options)
            times_s.append(time.thread_time() - start_s)
            return solution

        return timed

    with (
        patch.object(_liblinear, "train_wrap", clocked(_liblinear.train_wrap)),
        patch.object(_libsvm, "fit", clocked(_libsvm.fit)),
    ):
        yield times_s
