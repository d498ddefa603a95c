"""The synthetic voice is other tests' truth, so Praat checks it here."""

import numpy as np
import parselmouth
import pytest
from moodspeech.synth.voice import talk, vowel
from parselmouth.praat import call


def praat_sound(voice):
    return parselmouth.Sound(voice.samples.astype(float), voice.sample_rate)


@pytest.mark.parametrize(("pitch_hz", "sample_rate"), [(90, 8000), (147, 16000), (233, 44100)])
def test_a_plain_vowel_has_its_pitch_and_no_jitter(pitch_hz, sample_rate):
    sound = praat_sound(vowel(1, pitch_hz=pitch_hz, sample_rate=sample_rate))
    assert np.median(sound.to_pitch().selected_array["frequency"]) == pytest.approx(pitch_hz, rel=1e-3)
    pulses = call(sound, "To PointProcess (periodic, cc)", 60, 500)
    assert call(pulses, "Get jitter (local)", 0, 0, 1e-4, 0.02, 1.3) < 5e-4


def test_a_vowel_has_the_jitter_and_shimmer_it_was_given():
    voice = vowel(3, pitch_hz=110, jitter_rel=0.01, shimmer_rel=0.06, sample_rate=32000)
    assert np.abs(np.diff(voice.periods_s)).mean() / voice.periods_s.mean() == pytest.approx(0.01, rel=0.02)
    assert np.abs(np.diff(voice.amplitudes)).mean() / voice.amplitudes.mean() == pytest.approx(0.06, rel=0.02)
    sound = praat_sound(voice)
    pulses = call(sound, "To PointProcess (periodic, cc)", 60, 500)
    assert call(pulses, "Get jitter (local)", 0, 0, 1e-4, 0.02, 1.3) == pytest.approx(0.01, rel=0.15)
    assert call([sound, pulses], "Get shimmer (local)", 0, 0, 1e-4, 0.02, 1.3, 1.6) == pytest.approx(0.06, rel=0.2)


@pytest.mark.parametrize("pitch_hz", [100, 210])
def test_talk_follows_its_pitch_contour(pitch_hz):
    voice = talk(12, pitch_hz=pitch_hz, seed=1)
    pitch = praat_sound(voice).to_pitch(0.01, 60, 500)
    heard_hz, true_hz = pitch.selected_array["frequency"], voice.pitch_at(pitch.xs())
    both = (heard_hz > 0) & (true_hz > 0)
    assert np.mean((heard_hz > 0) == (true_hz > 0)) > 0.9
    assert np.mean(np.abs(heard_hz[both] / true_hz[both] - 1) < 0.03) > 0.95


def test_talk_has_its_level_inside_the_given_utterances_and_only_noise_between():
    samples = talk(6, speech_s=[(0.5, 2), (4, 5.5)], level_db=-30, snr_db=25).samples
    speech, pause = np.r_[samples[4000:16000], samples[32000:44000]], samples[16400:31900]
    assert 20 * np.log10([speech.std(), pause.std()]) == pytest.approx([-30, -55], abs=0.3)


def test_the_seed_decides_the_sound():
    assert np.array_equal(talk(3, seed=4).samples, talk(3, seed=4).samples)
    assert not np.array_equal(talk(3, seed=4).samples, talk(3, seed=5).samples)


@pytest.mark.parametrize("duration_s", [0, 0.01, 0.3])
def test_very_short_sounds_have_their_length(duration_s):
    assert len(talk(duration_s).samples) == len(vowel(duration_s).samples) == round(8000 * duration_s)
