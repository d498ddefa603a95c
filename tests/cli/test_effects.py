import numpy as np
import pandas as pd
from click.testing import CliRunner
from moodspeech.cli.main import main


def test_effects_writes_its_tables_and_report(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    person, week = np.divmod(np.arange(40), 8)
    calls = pd.DataFrame({"participant": person, "date": pd.Timestamp("2024-01-01") + pd.to_timedelta(7 * week, "D")})
    calls.assign(hamd=15 * (week % 2), ymrs=0).to_csv("sheet.csv")
    calls.assign(x=3 * (week % 2) + np.random.default_rng(0).normal(size=40)).to_csv("own.csv")
    result = CliRunner().invoke(main, ["effects", "own.csv", "--assessments", "sheet.csv", "-o", "out"])
    assert result.exit_code == 0, result.output
    assert "1 of 1 features differ from euthymia in depressed calls" in result.output
    assert 2 < pd.read_csv("out/effects.csv")["estimate"].item() < 4
    assert (tmp_path / "out" / "report.html").is_file()
