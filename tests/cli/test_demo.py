import pandas as pd
from click.testing import CliRunner
from moodspeech.cli.main import main


def test_the_demo_finds_its_planted_effects_and_names_its_report(tmp_path):
    result = CliRunner().invoke(main, ["demo", str(tmp_path)], catch_exceptions=False)
    assert "synthetic" in result.stdout.splitlines()[0]
    assert result.stdout.splitlines()[-1].endswith(str(tmp_path / "evaluation" / "report.html"))
    for name in ("evaluation", "effects", "monitoring"):
        assert "are synthetic" in (tmp_path / name / "report.html").read_text(encoding="utf-8")
    assert (pd.read_csv(tmp_path / "evaluation/summary.csv").drop_duplicates("task").auc_mean > 0.7).sum() == 2
    assert (pd.read_csv(tmp_path / "effects/effects.csv").p_adjusted < 0.05).any()
    assert len(pd.read_csv(tmp_path / "monitoring/departures.csv"))


def test_the_demo_overwrites_nothing(tmp_path):
    (tmp_path / "calls.csv").write_text("mine")
    result = CliRunner().invoke(main, ["demo", str(tmp_path)])
    assert (result.exit_code, "Name a new folder" in result.output) == (1, True)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]
