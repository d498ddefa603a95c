"""Score moodspeech and its peers on labelled speech that was not fitted on. Figures are in per cent.

python benches/accuracy.py DATA pitch     [moodspeech swiftf0 praat rapt opensmile]
python benches/accuracy.py DATA vad       [moodspeech silero webrtc opensmile]    also: meetings, pauses
python benches/accuracy.py DATA jitter    [moodspeech praat]
python benches/accuracy.py DATA segments
"""

import argparse
from collections.abc import Iterable
from pathlib import Path

import labelled
import moodspeech as ms
import numpy as np
import pandas as pd
import peers
from labelled import CONDITIONS, RATE_HZ, Sound, Spans, degrade, inside
from scipy import stats

Scores = dict[str, float]


def _with_mean(errors: Scores) -> Scores:
    return {"mean": np.mean([errors[condition] for condition in CONDITIONS]), **errors}


def _grid_s(samples: Sound) -> np.ndarray:
    return np.arange(0.005, len(samples) / RATE_HZ, 0.01)


def pitch(data: Path, engine: str) -> Scores:
    """Frames whose voicing is wrong, or whose pitch is over 20 % off."""
    folder = data / "pitch_fda"
    files = labelled.rows(folder / "files.csv")
    labels = [np.loadtxt(folder / file["f0_path"], delimiter=",", skiprows=1) for file in files]
    truth_hz = np.concatenate([label[:, 1] for label in labels])
    errors, extra = {}, {}
    for condition in CONDITIONS:
        sounds = (degrade(data, labelled.audio(folder / f["path"]), condition, seed) for seed, f in enumerate(files))
        tracks = (peers.pitch(engine, sound) for sound in sounds)
        found_hz = np.concatenate([peers.nearest(t, label[:, 0]) for t, label in zip(tracks, labels, strict=True)])
        both = (found_hz > 0) & (truth_hz > 0)
        off = np.abs(found_hz[both] / truth_hz[both] - 1)
        errors[condition] = 100 * (np.sum((found_hz > 0) != (truth_hz > 0)) + np.sum(off > 0.2)) / len(truth_hz)
        if condition == "clean":
            extra["fine, clean"] = 100 * off[off <= 0.2].mean()
        if condition == "telephone":
            extra["gross, telephone"] = 100 * np.mean(off > 0.2)
    return _with_mean(errors) | extra


def _half_total_error(data: Path, engine: str, recordings: Iterable[tuple[Sound, Spans]]) -> Scores:
    sounds, spans = zip(*recordings, strict=True)
    truth = np.concatenate(list(map(inside, map(_grid_s, sounds), spans)))
    errors = {}
    for condition in CONDITIONS:
        tracks = (peers.activity(engine, degrade(data, sound, condition, seed)) for seed, sound in enumerate(sounds))
        found = np.concatenate(list(map(peers.nearest, tracks, map(_grid_s, sounds))))
        errors[condition] = 50 * (np.mean(~found[truth]) + np.mean(found[~truth]))
    return _with_mean(errors)


def vad(data: Path, engine: str) -> Scores:
    """The mean of the miss rate and the false-alarm rate, on phone calls."""
    return _half_total_error(data, engine, labelled.phone_sides(data))


def meetings(data: Path, engine: str) -> Scores:
    """The same, on distant microphones."""
    return _half_total_error(data, engine, labelled.meetings(data))


def pauses(data: Path, engine: str) -> Scores:
    """Sentences joined by 150 ms gaps: the gaps found, and the loud speech found."""
    clips, gap, lead = labelled.sentences(data, 14), RATE_HZ * 150 // 1000, 2 * RATE_HZ
    scores = {}
    for condition in CONDITIONS:
        gaps, speech = [], []
        for seed, first in enumerate(range(0, len(clips), 13)):
            pieces = [np.pad(clip, (0, gap)) for clip in clips[first : first + 13]]
            samples = np.pad(np.concatenate(pieces), lead)
            loud = np.flatnonzero(samples[: len(samples) // 80 * 80].reshape(-1, 80).std(axis=1) > 0.025)
            samples = samples + labelled.noise(data, len(samples), seed) * 0.0005
            track = peers.activity(engine, degrade(data, samples, condition, seed))
            centres = lead + np.cumsum([len(piece) for piece in pieces])[:-1] - gap / 2
            gaps.extend(~peers.nearest(track, centres / RATE_HZ))
            speech.extend(peers.nearest(track, (loud + 0.5) / 100))
        scores |= {f"gaps, {condition}": 100 * np.mean(gaps), f"speech, {condition}": 100 * np.mean(speech)}
    return scores


def jitter(data: Path, engine: str) -> Scores:
    """Agreement, on sustained vowels at 8 kHz, with Praat on the full-band originals. These are not percentages."""
    table, scores = pd.read_csv(data / "vowels_minsk/labels.csv"), {}
    voices = [ms.perturbation(data / "vowels_minsk" / path) for path in table.path]
    for name in ("jitter", "shimmer"):
        found = table[f"praat_{name}_8k"] if engine == "praat" else [getattr(v, f"{name}_rel") for v in voices]
        scores[f"{name} Spearman"] = stats.spearmanr(found, table[f"praat_{name}_orig"]).statistic
        scores[f"{name} median ratio"] = np.median(found / table[f"praat_{name}_orig"])
    return scores


def segments(data: Path, engine: str) -> Scores:
    """On one-sided calls: segment time within 0.2 s of speech, and utterances of 4 s or more that are covered."""
    scores = {}
    for condition in CONDITIONS:
        masks = []
        for seed, (sound, spans_s) in enumerate(labelled.phone_sides(data)):
            found_s, grid_s = ms.extract(degrade(data, sound, condition, seed), RATE_HZ).spans_s, _grid_s(sound)
            long_s = [(start_s, end_s) for start_s, end_s in spans_s if end_s - start_s >= 4]
            masks.append([inside(grid_s, found_s), inside(grid_s, spans_s, pad_s=0.2), inside(grid_s, long_s)])
        found, near, long = np.hstack(masks)
        scores |= {
            f"precision, {condition}": 100 * near[found].mean(),
            f"coverage, {condition}": 100 * found[long].mean(),
        }
    return scores


if __name__ == "__main__":
    checks = {check.__name__: check for check in (pitch, vad, meetings, pauses, jitter, segments)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("check", choices=checks)
    parser.add_argument("engines", nargs="*", default=["moodspeech"])
    arguments = parser.parse_args()
    figures = {engine: checks[arguments.check](arguments.data, engine) for engine in arguments.engines}
    print(pd.DataFrame(figures).T.round(3).to_string())
