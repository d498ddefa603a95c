import moodspeech as ms
import numpy as np
import pytest
from builders import line
from moodspeech.synth.voice import vowel


@pytest.mark.parametrize("pitch_hz", [90, 140, 230])
@pytest.mark.parametrize("jitter_rel", [0.003, 0.01, 0.02])
def test_jitter_recovers_the_pulses(pitch_hz, jitter_rel):
    voice = vowel(3, pitch_hz=pitch_hz, jitter_rel=jitter_rel)
    found = ms.perturbation(voice.samples, 8000)
    # Each pulse still rings under the next, which blurs their distance, the more so the higher the pitch.
    assert found.jitter_rel == pytest.approx(jitter_rel, rel=0.2)
    assert found.jitter_abs_s == pytest.approx(np.abs(np.diff(voice.periods_s)).mean(), rel=0.2)
    assert found.cycles == pytest.approx(len(voice.pulses_s), rel=0.03)


@pytest.mark.parametrize("pitch_hz", [90, 140, 230])
@pytest.mark.parametrize("shimmer_rel", [0.02, 0.05, 0.1])
def test_shimmer_recovers_the_pulses(pitch_hz, shimmer_rel):
    voice = vowel(3, pitch_hz=pitch_hz, shimmer_rel=shimmer_rel)
    found = ms.perturbation(voice.samples, 8000)
    assert found.shimmer_rel == pytest.approx(shimmer_rel, rel=0.15)
    assert found.shimmer_abs_db == pytest.approx(np.abs(np.diff(20 * np.log10(voice.amplitudes))).mean(), rel=0.15)


@pytest.mark.parametrize("pitch_hz", [97, 151, 237, 353])
def test_a_steady_voice_between_whole_sample_periods_has_next_to_none(pitch_hz):
    found = ms.perturbation(vowel(pitch_hz=pitch_hz).samples, 8000)
    assert found.jitter_rel < 0.0005
    assert found.shimmer_rel < 0.005


def test_alternating_pulses_count_as_one_cycle():
    # A second, weaker train at half the pitch makes every other pulse different.
    samples = vowel(3, pitch_hz=200).samples + 0.25 * vowel(3, pitch_hz=100, formants_hz=(500, 1500)).samples
    found = ms.perturbation(samples, 8000)
    assert found.cycles == pytest.approx(300, rel=0.05)
    assert found.shimmer_rel < 0.01


def test_no_step_is_counted_across_a_gap():
    first, second = vowel(1, pitch_hz=120, level_db=-20).samples, vowel(1, pitch_hz=150, level_db=-23).samples
    found = ms.perturbation(np.concatenate([first, np.zeros(2400), second] * 3 + [np.zeros(2400)])[:18400], 8000)
    assert found.jitter_rel < 0.0005
    assert found.shimmer_rel < 0.005


@pytest.mark.parametrize("change", [lambda x: -x, lambda x: x / 100, lambda x: x + 0.2])
def test_polarity_gain_and_offset_do_not_matter(change):
    samples = vowel(jitter_rel=0.01, shimmer_rel=0.05).samples
    plain, changed = ms.perturbation(samples, 8000), ms.perturbation(change(samples), 8000)
    assert vars(changed) == pytest.approx(vars(plain), rel=0.01)


def test_the_sample_rate_does_not_matter():
    low, high = (ms.perturbation(vowel(jitter_rel=0.005, sample_rate=hz).samples, hz) for hz in (8000, 48000))
    assert high.jitter_rel == pytest.approx(low.jitter_rel, rel=0.05)


@pytest.mark.parametrize(
    "samples", [np.zeros(0), np.zeros(8000), line.noise(3, 0.1), line.tone([425], 3), line.hum(50, 3)]
)
def test_without_a_voice_the_values_are_nan_with_a_reason(samples):
    found = ms.perturbation(samples, 8000)
    assert np.isnan([found.jitter_abs_s, found.jitter_rel, found.shimmer_abs_db, found.shimmer_rel]).all()
    assert "cycles" in found.reason
