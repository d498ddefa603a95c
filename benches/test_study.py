"""A whole study, from its store onwards: 6 participants, and 50."""

import time

import pytest
from jobs import STUDY_JOBS
from synthetic import STUDY_SIZES, write_study

pytestmark = pytest.mark.benchmark(timer=time.process_time)


@pytest.fixture(scope="module", params=STUDY_SIZES, ids=lambda size: f"{size[0]}participants")
def study(request, tmp_path_factory):
    return write_study(tmp_path_factory.mktemp("study"), *request.param)


@pytest.mark.parametrize("job", STUDY_JOBS)
def test_study(measure, study, job):
    if study.participants > 6 and job in ("evaluate", "train", "write_report_evaluation"):
        pytest.skip("too slow to repeat: see evaluation.py and timing_table.py")
    measure(STUDY_JOBS[job](study))
