"""`train` and `predict` together, from audio."""

import subprocess
import sys
from contextlib import chdir
from pathlib import Path

import moodspeech as ms
import numpy as np
import pandas as pd
import pytest
import soundfile
from click.testing import CliRunner
from moodspeech.cli.main import main
from moodspeech.synth.study import write_study

CALL = "audio/P01/2024-01-15_1400.wav"


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("study")
    write_study(folder, participants=3, weeks=8)
    ms.extract_corpus(folder / "calls.csv", folder / "store")
    with chdir(folder):
        result = run("train store --assessments assessments.csv -o mood.model --kernel linear")
    assert result.exit_code == 0, result.output
    return folder


@pytest.fixture(autouse=True)
def inside(folder, monkeypatch):
    monkeypatch.chdir(folder)


def run(line):
    return CliRunner().invoke(main, line.split())


def test_audio_gets_the_stores_score_and_unusable_audio_a_reason():
    soundfile.write("silence.wav", np.zeros(80_000), 8000)
    Path("broken.wav").write_text("not audio")
    assert run("predict mood.model store -o store.csv").exit_code == 0
    result = run(f"predict mood.model {CALL} silence.wav broken.wav -o audio.csv")
    assert (result.exit_code, "Scored 1 of 3 calls" in result.output) == (3, True)
    stored, fresh = (pd.read_csv(name).set_index("path") for name in ("store.csv", "audio.csv"))
    scored = fresh[["hypomanic_score", "depressed_score", "speech_s"]].dropna()
    pd.testing.assert_frame_equal(scored, stored.loc[scored.index, scored.columns], check_exact=True)
    assert sorted(fresh.dropna(subset="reason")["status"]) == ["failed", "no_speech"]


def test_prints_scores_and_marks_a_call_recorded_far_quieter():
    soundfile.write("quiet.wav", soundfile.read(CALL)[0] / 100, 8000, "FLOAT")
    result = run("predict mood.model quiet.wav")
    assert "hypomanic_score" in result.output
    assert "unlike the training data: 1." in result.output


def test_training_an_rbf_model_warns_of_what_it_holds():
    assert "Share it only as" in run("train store --assessments assessments.csv -o rbf.model --kernel rbf").output


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("predict calls.csv store", "not a moodspeech model"),
        (f"predict mood.model store {CALL}", "must be the only input"),
        ("predict mood.model calls.csv -o calls.csv", "is an input"),
        ("train store --assessments assessments.csv -o assessments.csv", "is an input"),
    ],
)
def test_mistakes_get_a_message(line, message):
    result = run(line)
    assert result.exit_code in (1, 2)
    assert message in result.output


@pytest.mark.parametrize(
    ("command", "needless"),
    [
        ("predict mood.model store -o quick.csv", {"scipy", "sklearn"}),
        ("monitor store --model mood.model -o quick", {"sklearn"}),
        (f"inspect {CALL} -o picture", {"pandas", "scipy"}),
    ],
)
def test_commands_load_no_slow_library_that_they_do_not_need(command, needless):
    script = "import sys; from moodspeech.cli.main import main; main(standalone_mode=False); print(*sys.modules)"
    done = subprocess.run([sys.executable, "-c", script, *command.split()], capture_output=True, text=True, check=True)
    loaded = set(done.stdout.splitlines()[-1].split())
    assert "numpy" in loaded
    assert not needless & loaded
