"""Fit the pitch scorer and the speech detector, and write them to rust/weights. Rebuild the package afterwards.

    python fitting/fit.py DATA

docs/accuracy.md says what DATA holds, and what to install.
"""

import argparse
from pathlib import Path

import clips
import networks
import numpy as np
from clips import LABELS, MUSIC, PITCH_HZ, SPEECH, TONE, VOICED, Clip
from moodspeech import _core
from networks import Batch, Parameters
from scenes import Scenes
from scipy import ndimage

ROOT = Path(__file__).resolve().parent.parent
SCENES = 6000
SCORER_STEPS = 25000
DETECTOR_STEPS = 120000
OCTAVE_INPUT = 1
NEAR_OCTAVES = 0.12
SEQUENCE_STEPS = 384
REACH_STEPS = 32
# The detector's outputs among the labels of a step's two frames. Tones and music only feed the quality record.
OUTPUTS = [VOICED, len(LABELS) + VOICED, SPEECH, len(LABELS) + SPEECH, TONE, MUSIC]
IMPORTANCE = np.array([1, 1, 1, 1, 0.6, 0.6], np.float32)
SHORT_PAUSE_FRAMES = 25
SHORT_PAUSE_IMPORTANCE = 2


def flat(parameters: Parameters) -> np.ndarray:
    return np.concatenate([np.ravel(part) for part in parameters])


def fit_scorer(scenes: list[Clip], rng: np.random.Generator) -> Parameters:
    inputs, right = [], []
    for samples, labels in scenes:
        table = _core.network_inputs(samples).T
        labels, candidates = labels[::2][: len(table)], table[:, 1:].reshape(len(table), -1, _core.SCORER_SHAPE[0])
        near = np.abs(candidates[..., OCTAVE_INPUT] - np.log2(labels[:, [PITCH_HZ]] / _core.MIDDLE_HZ)) < NEAR_OCTAVES
        near &= candidates[..., 0] > 0
        # A sample of the unvoiced frames is enough to anchor the scores.
        unvoiced = (labels[:, VOICED] == 0) & (labels[:, TONE] + labels[:, MUSIC] == 0) & (rng.random(len(table)) < 0.2)
        used = (table[:, 0] > 0) & (np.isfinite(labels[:, PITCH_HZ]) | unvoiced)
        inputs.append(candidates[used].astype(np.float16))
        right.append(np.c_[near, ~near.any(axis=1)][used])
    all_inputs, all_right = np.concatenate(inputs), np.concatenate(right)
    rows = (rng.integers(len(all_right), size=1024) for _ in range(SCORER_STEPS))
    batches = ((all_inputs[chosen].astype(np.float32), all_right[chosen]) for chosen in rows)
    return networks.minimise(networks.scorer_loss, networks.new_scorer(rng), batches, SCORER_STEPS)


def detector_rows(scenes: list[Clip], scorer: Parameters) -> Batch:
    """Inputs, targets and their importance, for all scenes end to end, with just enough silence between them."""
    parts, weights = [], flat(scorer).tolist()
    for samples, labels in scenes:
        inputs = np.pad(_core.network_inputs(samples, weights).T, ((0, REACH_STEPS), (0, 0)))
        labels = np.pad(labels, ((0, 2 * REACH_STEPS), (0, 0)))[: 2 * len(inputs)]
        # Short pauses are few frames, but they are what the mood features are after.
        speech, stress = labels[:, SPEECH] != 0, np.ones_like(labels)
        stress[ndimage.binary_closing(speech, np.ones(SHORT_PAUSE_FRAMES)) & ~speech, SPEECH] = SHORT_PAUSE_IMPORTANCE
        targets, stress = (values.reshape(len(inputs), -1)[:, OUTPUTS] for values in (labels, stress))
        importance = stress * IMPORTANCE * np.isfinite(targets) * inputs[:, :1]
        kept = np.convolve(inputs[:, 0], np.ones(REACH_STEPS // 2 + 1))[: len(inputs)] > 0
        parts.append((inputs[kept], np.nan_to_num(targets[kept]), importance[kept]))
    return tuple(map(np.concatenate, zip(*parts, strict=True)))


def fit_detector(scenes: list[Clip], scorer: Parameters, rng: np.random.Generator) -> Parameters:
    inputs, targets, importance = detector_rows(scenes, scorer)
    # The ends of a sequence lack the context that the engine would have.
    inner = np.pad(np.ones(SEQUENCE_STEPS - REACH_STEPS, np.float32), REACH_STEPS // 2)[:, None]
    starts = rng.integers(len(inputs) - SEQUENCE_STEPS, size=(DETECTOR_STEPS, 16, 1))
    rows = (start + np.arange(SEQUENCE_STEPS) for start in starts)
    batches = ((inputs[chosen], targets[chosen], importance[chosen] * inner) for chosen in rows)
    return networks.minimise(networks.detector_loss, networks.new_detector(rng), batches, DETECTOR_STEPS)


def write(name: str, parameters: Parameters) -> None:
    rows = (row for part in parameters for row in np.atleast_2d(part))
    (ROOT / f"rust/weights/{name}.txt").write_text("".join(" ".join(f"{x:.5f}" for x in row) + "\n" for row in rows))


def main(data: Path, cache: Path) -> None:
    cache.mkdir(exist_ok=True)
    utterances = clips.cached(cache / "utterances.npz", clips.utterances(data, np.random.default_rng(0)))
    maker = Scenes(data, utterances, clips.cached(cache / "recordings.npz", clips.recordings(data)))
    scenes = clips.cached(cache / "scenes.npz", map(maker.make, range(SCENES)))
    rng = np.random.default_rng(1)
    scorer = fit_scorer(scenes, rng)
    detector = fit_detector(scenes, scorer, rng)
    write("scorer", scorer)
    write("detector", detector)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--cache", type=Path, default=ROOT / ".fitting")
    main(**vars(parser.parse_args()))
