import numpy as np
import pytest
from builders.recordings import speech, write
from moodspeech.audio.load import load
from moodspeech.errors import AudioError


@pytest.mark.parametrize("rate", [4000, 11025, 16000, 48000])
def test_every_spelling_of_one_sound_gives_the_same_samples(tmp_path, rate):
    pcm = np.tile(speech(), 4)
    expected = load(write(tmp_path / "call.wav", pcm, rate)).samples
    floats = pcm / 32768
    forms = [pcm, pcm.astype(">i2"), pcm.astype(np.int32) << 16, floats, floats.astype(np.float32), list(floats)]
    forms += [pcm[None], pcm[:, None], np.stack([pcm, pcm]), np.repeat(pcm, 2)[::2]]
    for form in forms:
        assert np.array_equal(load(form, rate).samples, expected)
    assert load(pcm, rate).flags == (("low_rate",) if rate < 8000 else ())


def test_telephone_pcm_is_not_copied():
    audio = load(speech(), 8000)
    assert np.shares_memory(audio.samples, speech())
    assert load(audio) is audio


def test_unsigned_bytes_are_centred():
    assert load(np.array([0, 128, 192], np.uint8), 8000).samples.tolist() == [-1, 0, 0.5]


@pytest.mark.parametrize("rate", [8000, 44100])
@pytest.mark.parametrize("shape", [(0,), (0, 2), (1,), (80,), (80, 2), (50000, 2)])
@pytest.mark.parametrize("value", [0.0, 1.0])
def test_empty_silent_and_constant_input_loads(rate, shape, value):
    audio = load(np.full(shape, value), rate)
    assert audio.duration_s == shape[0] / rate
    assert len(audio.samples) == pytest.approx(shape[0] * 8000 / rate, abs=1)


@pytest.mark.parametrize(
    ("array", "rate", "cause"),
    [
        (np.zeros(100), None, "sample_rate=8000"),
        (np.zeros(100), "8000", "sample_rate=8000"),
        (np.zeros(100), 8, "8 Hz is outside"),
        (np.zeros(100), np.nan, "nan Hz is outside"),
        (np.zeros((100, 100)), 8000, "cannot be told apart"),
        (np.zeros((2, 2, 100)), 8000, "cannot be told apart"),
        ([[0.0], [0.0, 0.0]], 8000, "differ in length"),
        (speech().astype(float), 8000, "divide them by 32768"),
        (np.round(speech() / 1000), 8000, "divide them by 32768"),
        (np.full(100, 1e300), 16000, r"reach 1e\+300"),
        (np.r_[np.zeros(8000), np.nan], 8000, "NaN or infinite samples, the first at 1.00 s"),
        (np.full((8000, 2), -np.inf), 8000, "NaN or infinite"),
        (speech().astype(np.int32), 8000, "astype"),
        (speech().astype(np.int64), 8000, "no known full scale"),
        (np.zeros(100, complex), 8000, "no known full scale"),
        (None, 8000, "Pass a path"),
        (np.broadcast_to(np.int16(0), 25 * 3600 * 8000), 8000, "limit of 24 h"),
    ],
)
def test_unclear_arrays_get_an_error_that_says_what_to_do(array, rate, cause):
    with pytest.raises(AudioError, match=cause):
        load(array, rate)


def test_floats_may_overshoot_full_scale():
    assert load(np.array([0.1, 2.5, -1.2]), 8000).samples.max() == 2.5
