"""Turns from audio against labelled timings.

python benches/turns.py floor CALLS       floor control in each mode
python benches/turns.py alignment CALLS   offsets of up to five minutes, and pairs of unrelated calls
python benches/turns.py given TABLES      dialogue features of each CSV table of turns in a folder

CALLS holds HarperValleyBank calls: calls.csv (caller_path, agent_path, turns_path, and caller_split and agent_split as
fit or test), with turn tables of start_s, end_s, speaker and is_speech. The caller stands for the patient.
"""

import argparse
import itertools
import sys
from pathlib import Path

import moodspeech as ms
import numpy as np
import pandas as pd
import soundfile

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from builders import landline

RATE_HZ = 8000
OFFSETS_S = (-300, -41.2345, 0, 7.6543, 300)


def read_calls(folder):
    """Each call's caller and agent, of equal length, and its labelled turns."""
    for call in pd.read_csv(folder / "calls.csv").itertuples():
        sides = [soundfile.read(folder / path)[0] for path in (call.caller_path, call.agent_path)]
        caller, agent = (np.pad(side, (0, max(map(len, sides)) - len(side))) for side in sides)
        labels = pd.read_csv(folder / call.turns_path).query("is_speech == 1")
        yield caller, agent, ms.turns(given=labels, speakers=("caller", "agent"))


def floor(folder):
    differences = []
    for caller, agent, labelled in read_calls(folder):
        modes = {
            "separate": {"patient": caller, "clinician": agent},
            "-20 dB cross-talk": {"patient": caller + 0.1 * agent, "clinician": agent + 0.1 * caller},
            "mixed": {"patient": caller, "mixed": caller + agent},
            "mixed by telephone": {"patient": caller, "mixed": landline.record(caller + agent, lead=np.zeros(20000))},
        }
        truth = ms.dialogue_features(labelled)["patient_floor_control"]
        found = {mode: ms.dialogue_features(ms.turns(**sides, sample_rate=RATE_HZ)) for mode, sides in modes.items()}
        differences.append({mode: abs(each["patient_floor_control"] - truth) for mode, each in found.items()})
    table = pd.DataFrame(differences)
    unseen = (pd.read_csv(folder / "calls.csv")[["caller_split", "agent_split"]] == "test").all(axis=1)
    for calls, which in [(table, "in all"), (table[unseen], "of which the voice detector was fitted on neither side")]:
        print(f"Absolute difference in floor control, {len(calls)} calls {which}")
        print(calls.agg(["mean", "max"]).T.round(3))


def alignment(folder):
    calls, errors_ms = list(read_calls(folder)), []
    for number, (caller, agent, _) in enumerate(calls):
        # The recorder that starts first holds other people's talk until the call begins.
        talk = np.concatenate([other[1] for other in calls if other[0] is not caller])
        for offset_s, codec in itertools.product(OFFSETS_S, ("GSM610", "ULAW")):
            lead, drift_ppm = np.resize(talk, round(abs(offset_s) * RATE_HZ)), 100 * (-1) ** number
            patient = np.concatenate([lead, caller]) if offset_s < 0 else caller
            mixed = landline.record(caller + agent, lead=lead if offset_s > 0 else (), drift_ppm=drift_ppm, codec=codec)
            found = ms.turns(patient=patient, mixed=mixed, sample_rate=RATE_HZ)
            truth_s = offset_s * (1 + drift_ppm * 1e-6) if offset_s < 0 else offset_s
            errors_ms.append(1000 * abs(found.offset_s - truth_s))
    print(
        f"Offset error in {len(errors_ms)} trials: median {np.median(errors_ms):.2f} ms, worst {max(errors_ms):.2f} ms"
    )

    refused = 0
    for (caller, _, _), (other_caller, other_agent, _) in itertools.permutations(calls, 2):
        try:
            ms.turns(patient=caller, mixed=other_caller + other_agent, sample_rate=RATE_HZ)
        except ms.MoodspeechError:
            refused += 1
    print(f"Unrelated pairs refused: {refused} of {len(calls) * (len(calls) - 1)}")


def given(folder):
    table = pd.DataFrame(ms.dialogue_features(ms.turns(given=path)) for path in sorted(folder.glob("*.csv")))
    print(f"{len(table)} tables")
    print(table.agg(["count", "min", "median", "max"]).T.round(2))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("measure", choices=["floor", "alignment", "given"])
    parser.add_argument("folder", type=Path)
    arguments = parser.parse_args()
    {"floor": floor, "alignment": alignment, "given": given}[arguments.measure](arguments.folder)
