"""One recording: a short clip, and a call of the mean length in Karam et al. 2014."""

import time

import pytest
from jobs import RECORDING_JOBS
from synthetic import write_recording

pytestmark = pytest.mark.benchmark(timer=time.process_time)


@pytest.fixture(scope="module", params=[5, 222], ids="{}s".format)
def recording(request, tmp_path_factory):
    return write_recording(tmp_path_factory.mktemp("recording"), request.param)


@pytest.mark.parametrize("job", RECORDING_JOBS)
def test_recording(measure, recording, job):
    measure(RECORDING_JOBS[job](recording))
