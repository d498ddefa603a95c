"""Fit the pitch scorer and the speech detector, and write them to rust/weights. Rebuild the package afterwards.

    python fitting/fit.py DATA

docs/accuracy.md says what DATA holds, and what to install.
"""

import argparse
from collections.abc import Iterator
from pathlib import Path

import clips
import networks
import numpy as np
from clips import MUSIC, PITCH_HZ, SPEECH, TONE, VOICED, Clip
from networks import Batch, Parameters
from scenes import Scenes
from scipy import ndimage

from moodspeech import _core

ROOT = Path(__file__).resolve().parent.parent
SCENES = 4000
SCORER_STEPS = 25000
DETECTOR_STEPS = 40000
OCTAVE_INPUT = 5
NEAR_OCTAVES = 0.12
SEQUENCE_FRAMES = 512
# In the order of the detector's outputs. Tones and music only feed the quality record.
OUTPUTS = {VOICED: 1.0, SPEECH: 1.0, TONE: 0.3, MUSIC: 0.3}
REACH_FRAMES = 64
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


def detector_rows(scenes: list[Clip], scorer: Parameters) -> tuple[np.ndarray, np.ndarray]:
    """Inputs and targets of all scenes end to end, with just enough silence left to keep them apart."""
    inputs, targets, weights = [], [], flat(scorer).tolist()
    for samples, labels in scenes:
        table = np.pad(_core.network_inputs(samples, weights).T, ((0, REACH_FRAMES), (0, 0)))
        kept = np.convolve(table[:, 0], np.ones(REACH_FRAMES // 2 + 1))[: len(table)] > 0
        inputs.append(table[kept])
        targets.append(np.pad(labels, ((0, REACH_FRAMES), (0, 0)))[: len(table)][kept][:, list(OUTPUTS)])
    return np.concatenate(inputs), np.concatenate(targets)


def detector_batches(inputs: np.ndarray, targets: np.ndarray, rng: np.random.Generator) -> Iterator[Batch]:
    importance = np.isfinite(targets) * inputs[:, :1] * np.array(list(OUTPUTS.values()), np.float32)
    targets = np.nan_to_num(targets)
    # Short pauses are few frames, but they are what the mood features are after.
    speech = list(OUTPUTS).index(SPEECH)
    short_pause = ndimage.binary_closing(targets[:, speech], np.ones(SHORT_PAUSE_FRAMES)) & (targets[:, speech] == 0)
    importance[short_pause, speech] *= SHORT_PAUSE_IMPORTANCE
    # The ends of a sequence lack the context that the engine would have.
    inner = np.pad(np.ones(SEQUENCE_FRAMES - REACH_FRAMES, np.float32), REACH_FRAMES // 2)[:, None]
    while True:
        rows = rng.integers(len(inputs) - SEQUENCE_FRAMES, size=(16, 1)) + np.arange(SEQUENCE_FRAMES)
        yield inputs[rows], targets[rows], importance[rows] * inner


def fit_detector(scenes: list[Clip], scorer: Parameters, rng: np.random.Generator) -> Parameters:
    batches = detector_batches(*detector_rows(scenes, scorer), rng)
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
