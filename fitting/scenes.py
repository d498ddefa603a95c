"""Random calls with known labels: speech, vowels, tones and music, in noise and through a channel."""

from pathlib import Path

import numpy as np
import sounds
import vowels
from channel import transmitted
from clips import HOP, LABELS, MUSIC, PITCH_HZ, SPEECH, TONE, VOICED, Clip, frame_times_s
from moodspeech.synth.voice import talk
from numpy.random import Generator
from scipy import ndimage, signal
from sounds import Wave, log_uniform, unit
from voices import RATE_HZ, meetings


def _clip(wave: Wave, **labels: object) -> Clip:
    rows = np.zeros((len(wave) // HOP, len(LABELS)), np.float32)
    rows[:, PITCH_HZ] = np.nan
    for name, values in labels.items():
        rows[:, LABELS.index(name)] = values
    return Clip(wave[: len(rows) * HOP], rows)


def _at_frames(values: np.ndarray) -> np.ndarray:
    return np.pad(values, (0, HOP), "edge")[100::HOP][: len(values) // HOP]


def _speech_rms(clip: Clip) -> float:
    power = (clip.samples.reshape(-1, HOP).astype(float) ** 2).mean(axis=1)
    speech = clip.labels[:, SPEECH] == 1
    return float(np.sqrt(power[speech].mean() if speech.any() else power.max())) + 1e-9


def _synthetic_talk(rng: Generator, frames: int) -> Clip:
    spoken = talk(
        frames / 100, pitch_hz=log_uniform(rng, 75, 330), level_db=-20, snr_db=np.inf, seed=rng.integers(2**31)
    )
    times_s = frame_times_s(len(spoken.samples) // HOP)
    pitch_hz = spoken.pitch_at(times_s)
    speech = ((times_s[:, None] >= spoken.speech_s[:, 0]) & (times_s[:, None] < spoken.speech_s[:, 1])).any(axis=1)
    return _clip(
        spoken.samples * 10, pitch_hz=np.where(pitch_hz > 0, pitch_hz, np.nan), voiced=pitch_hz > 0, speech=speech
    )


def _tones(rng: Generator, frames: int) -> Clip:
    wave, sounding = sounds.tones(rng, frames * HOP)
    return _clip(wave, tone=_at_frames(sounding))


def _steady(rng: Generator, frames: int) -> Clip:
    """A sound that never changes. Only its spectrum tells which kind it is, so that takes many short examples."""
    chance = rng.random()
    if chance < 0.55:
        wave, contour_hz = vowels.synthetic(rng, frames * HOP)
        return _clip(wave, pitch_hz=_at_frames(contour_hz), voiced=1, speech=1)
    if chance < 0.85:
        return _clip(sounds.unbroken_tone(rng, frames * HOP), tone=1)
    return _clip(sounds.hum(rng, frames * HOP, beside_speech=False))


def _music(rng: Generator, frames: int) -> Clip:
    return _clip(sounds.music(rng, frames * HOP), music=1)


class Scenes:
    def __init__(self, data: Path, utterances: list[Clip], recordings: list[Clip]) -> None:
        self.data, self.recordings = data, recordings
        self.distant = [_clip(samples) for samples, spans_s in meetings(data) if np.diff(spans_s).sum() > 10]
        pitched = [clip for clip in utterances if np.isfinite(clip.labels[:, PITCH_HZ]).any()]
        self.utterances = sorted(pitched, key=lambda clip: np.nanmedian(clip.labels[:, PITCH_HZ]))

    def _sustained(self, rng: Generator, frames: int) -> Clip:
        wave, contour_hz = vowels.held(rng, frames * HOP, self.utterances)
        return _clip(wave, pitch_hz=_at_frames(contour_hz), voiced=1, speech=1)

    def _conversation(self, rng: Generator, frames: int, snr_db: float) -> Clip:
        """Utterances of about one pitch, with pauses from barely there to a listener's silence."""
        count = len(self.utterances)
        centre, reach = rng.integers(count), rng.choice([count // 12, count // 12, count // 12, count])
        longest_pause = rng.choice([22, 40, 150, 700, 1500])
        extras = (_tones, _music, self._sustained) if rng.random() < 0.3 else ()
        parts = [_clip(np.zeros(HOP * int(rng.choice([0, log_uniform(rng, 10, min(300, frames / 2))]))))]
        while sum(len(part.labels) for part in parts) < frames:
            if extras and rng.random() < 0.25:
                make = extras[rng.choice(3, p=[0.5, 0.22, 0.28])]
                part = make(rng, rng.integers(60, 700))
                gain_db = rng.normal(8, 14) if make is _tones else rng.normal(0, 7)
            else:
                part = self.utterances[rng.integers(max(centre - reach, 0), min(centre + reach, count))]
                gain_db = rng.normal(0, 3) - 20 * np.log10(_speech_rms(part))
                gain_db -= 14 * (snr_db > 25 and rng.random() < 0.08)  # the handset held away
            if rng.random() < 0.4:
                part = _cut_close(part, rng.uniform(22, 35))
            parts += [Clip(part.samples * 10 ** (gain_db / 20), part.labels)]
            parts += [_clip(np.zeros(HOP * int(log_uniform(rng, 11 if longest_pause < 1000 else 200, longest_pause))))]
        samples, labels = (np.concatenate(column) for column in zip(*parts, strict=True))
        return Clip(samples[: frames * HOP], labels[:frames])

    def _foreground(self, rng: Generator, frames: int, snr_db: float) -> Clip:
        shares = {
            "conversation": 0.33,
            "recording": 0.085,
            "vowel": 0.16,
            "steady": 0.33,
            "talk": 0.02,
            "tones": 0.025,
            "music": 0.025,
            "nothing": 0.025,
        }
        kind = rng.choice(list(shares), p=list(shares.values()))
        if kind == "conversation":
            return self._conversation(rng, frames, snr_db)
        if kind == "vowel":
            return self._sustained(rng, rng.integers(120, 700))
        if kind in (makers := {"talk": _synthetic_talk, "tones": _tones, "music": _music}):
            return makers[kind](rng, frames)
        if kind == "steady":
            return _steady(rng, rng.integers(150, 400))
        if kind == "nothing":
            return _clip(np.zeros(frames * HOP))
        whole = self.recordings[rng.integers(len(self.recordings))]
        frames = min(frames * 2, len(whole.labels))
        # Near some speech, since a faint sound is background only beside a louder one.
        anchor = rng.choice(np.flatnonzero(whole.labels[:, SPEECH] != 0))
        start = np.clip(anchor - rng.integers(frames // 5, frames * 4 // 5), 0, len(whole.labels) - frames)
        return Clip(
            whole.samples[start * HOP : (start + frames) * HOP] / _speech_rms(whole),
            whole.labels[start : start + frames],
        )

    def make(self, seed: int) -> Clip:
        rng = np.random.default_rng(seed)
        frames = rng.integers(200, 600) if rng.random() < 0.35 else rng.integers(1000, 2500)
        snr_db = rng.uniform(5, 20) if rng.random() < 0.5 else rng.uniform(20, 55)
        samples, labels = self._foreground(rng, frames, snr_db)
        wave, labels = samples.astype(float), labels.copy()
        if len(labels) < 400 and rng.random() < 0.15:  # a test signal, which has been through no room or line
            return Clip((wave * log_uniform(rng, 0.01, 0.15)).astype(np.float32), labels)
        if rng.random() < 0.3:  # a soft or nasal voice, in which one low harmonic towers over the rest
            resonance = signal.iirpeak(rng.uniform(230, 520), rng.uniform(1.5, 4), fs=RATE_HZ)
            muffled = signal.filtfilt(*resonance, wave) + wave * log_uniform(rng, 0.04, 0.4)
            wave = muffled * wave.std() / (muffled.std() + 1e-12)
        if rng.random() < 0.2:
            wave = sounds.reverberant(rng, wave, rng.uniform(0.1, 0.45), rng.uniform(-22, -6))
        if rng.random() < 0.88 or not wave.any():
            wave += self._noise(rng, len(wave), beside_speech=(labels[:, SPEECH] == 1).mean() > 0.05) * 10 ** (
                -snr_db / 20
            )
        if rng.random() < 0.07:  # a gate, or a codec that sends nothing in pauses
            sounding = ndimage.binary_dilation(
                (labels[:, [VOICED, SPEECH, TONE, MUSIC]] != 0).any(axis=1), iterations=rng.integers(1, 25)
            )
            wave *= np.repeat(np.roll(sounding, 1), HOP)
        samples = transmitted(rng, wave)
        if rng.random() < 0.08:
            lead = _clip(np.zeros(HOP * rng.integers(20, 400), np.float32))
            samples, labels = np.r_[lead.samples, samples], np.r_[lead.labels, labels]
        return Clip(samples, labels)

    def _noise(self, rng: Generator, length: int, beside_speech: bool) -> Wave:
        crowd = (self.utterances + self.distant * 60, beside_speech)
        track = sounds.noise(rng, length, self.data, *crowd)
        chance = rng.random()
        if chance < 0.45:
            other = sounds.noise(rng, length, self.data, *crowd) * log_uniform(rng, 0.06, 1)
            change = rng.integers(length)
            return (
                unit(track + other)
                if chance < 0.3
                else np.where((np.arange(length) < change) ^ (chance < 0.375), track, other)
            )
        return track


def _cut_close(clip: Clip, depth_db: float) -> Clip:
    """Without its faint start and end, as a gate or an editor would leave it."""
    power = (clip.samples.reshape(-1, HOP) ** 2).mean(axis=1)
    first, last = np.flatnonzero(power >= power.max() * 10 ** (-depth_db / 10))[[0, -1]]
    labels = clip.labels[first : last + 1].copy()
    labels[-1:, [VOICED, SPEECH]] = 0
    return Clip(clip.samples[first * HOP : (last + 1) * HOP], labels)
