import pandas as pd
from click.testing import CliRunner
from moodspeech.cli.main import main


def test_the_demo_overwrites_nothing_finds_its_planted_effects_and_names_its_report(tmp_path):
    mine = [tmp_path / "calls.csv", tmp_path / "demo-2"]
    for path in mine:
        path.write_text("mine")
    result = CliRunner().invoke(main, ["demo", str(tmp_path)], catch_exceptions=False)
    out = tmp_path / "demo-3"
    assert set(tmp_path.iterdir()) == {*mine, out}
    assert [path.read_text() for path in mine] == ["mine", "mine"]

    assert "synthetic" in result.stdout.splitlines()[0]
    assert result.stdout.splitlines()[-1].endswith(str(out / "evaluation" / "report.html"))
    for name in ("evaluation", "effects", "monitoring"):
        assert "are synthetic" in (out / name / "report.html").read_text(encoding="utf-8")
    assert (pd.read_csv(out / "evaluation/summary.csv").drop_duplicates("task").auc_mean > 0.7).sum() == 2
    assert (pd.read_csv(out / "effects/effects.csv").p_adjusted < 0.05).any()
    assert len(pd.read_csv(out / "monitoring/departures.csv"))
