"""Synthetic inputs of any size. Long sounds are cut from short ones, since synthesis is slower than analysis."""

from dataclasses import dataclass
from datetime import timedelta
from functools import cache
from pathlib import Path

import moodspeech as ms
import numpy as np
import pandas as pd
import soundfile
from moodspeech.synth.interview import interview
from moodspeech.synth.study import AROUSAL, FIRST_ASSESSMENT, SCORE_RANGES
from moodspeech.synth.voice import RATE_HZ, talk

SOURCE_S = 120
PIECE_S = 7
CALL_S = 20
STUDY_SIZES = ((6, 10), (50, 12))  # participants and weeks: the second has ten times the calls


@dataclass(frozen=True)
class Recording:
    """The files of one interview."""

    folder: Path
    patient: Path
    clinician: Path
    mixed: Path
    turns: Path


@dataclass(frozen=True)
class Study:
    """The files of one extracted study."""

    folder: Path
    store: Path
    sheet: Path
    model: Path
    participants: int


def write_recording(folder, duration_s):
    files = Recording(folder, *(folder / name for name in ("patient.wav", "clinician.wav", "mixed.wav", "turns.csv")))
    sound = interview(SOURCE_S)
    # Pieces in random order: a sound that repeats could not be aligned with its mix.
    starts = np.random.default_rng(0).integers((SOURCE_S - PIECE_S) * RATE_HZ, size=duration_s // PIECE_S + 1)
    starts[0] = sound.turns.patient_s[0, 0] * RATE_HZ  # even the shortest clip needs the patient's speech
    patient, clinician = (
        np.concatenate([side[start : start + PIECE_S * RATE_HZ] for start in starts])[: duration_s * RATE_HZ]
        for side in (sound.patient, sound.clinician)
    )
    soundfile.write(files.patient, patient, RATE_HZ)
    soundfile.write(files.clinician, clinician + 0.1 * patient, RATE_HZ)
    soundfile.write(files.mixed, np.pad(patient + clinician, (RATE_HZ, 0)), RATE_HZ)
    ms.turns(files.patient, clinician=files.clinician).to_pandas().to_csv(files.turns, index=False)
    return files


def write_study(folder, participants, weeks):
    """Three calls a week. The model is trained on the first six participants."""
    files = Study(folder, folder / "store", folder / "assessments.csv", folder / "mood.model", participants)
    rng, calls, ratings = np.random.default_rng(0), [], []
    for number, week in np.ndindex(participants, weeks):
        name, time = f"P{number:02d}", FIRST_ASSESSMENT + timedelta(weeks=week)
        mood = ("euthymic", "depressed", "euthymic", "hypomanic")[(number + week) % 4]
        ratings.append((name, time.date(), *(rng.integers(*scores) for scores in SCORE_RANGES[mood])))
        for kind, hours in (("personal", -24), ("assessment", 0), ("personal", 24)):
            voice = _voice(round(AROUSAL[mood] + rng.normal()))
            start, path = rng.integers((SOURCE_S - CALL_S) * RATE_HZ), folder / f"{len(calls)}.wav"
            soundfile.write(path, voice[start : start + CALL_S * RATE_HZ], RATE_HZ)
            calls.append((path.name, name, time + timedelta(hours=hours), kind, "FM"[number % 2], "ABC"[week % 3]))
    manifest = pd.DataFrame(calls, columns=["path", "participant", "time", "kind", "sex", "clinician"])
    manifest.to_csv(folder / "calls.csv", index=False)
    ms.extract_corpus(folder / "calls.csv", files.store)
    sheet = pd.DataFrame(ratings, columns=["participant", "date", "hamd", "ymrs"])
    sheet.to_csv(files.sheet, index=False)
    ms.train(files.store, sheet.head(6 * weeks), kernel="linear").save(files.model)
    return files


@cache
def _voice(arousal):
    return talk(SOURCE_S, pitch_hz=140 * 1.07**arousal, pause_s=1.2 * 0.85**arousal, seed=abs(arousal)).samples
