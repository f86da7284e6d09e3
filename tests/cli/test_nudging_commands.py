import joblib
import pytest
from typer.testing import CliRunner

from chemwidgets import InputError, nudging, read_table
from chemwidgets.cli.main import app


def run(*arguments):
    return CliRunner().invoke(app, ["nudging", *map(str, arguments)], catch_exceptions=False).output


def test_simulate_then_estimate(tmp_path):
    folder = tmp_path / "studies"
    run("simulate", folder, "--n", 2, "--set", "n_samples=100,200", "--set", "linear=False")
    study = nudging.generate_datasets(2, n_samples=(100, 200), linear=False)[1]
    assert read_table(folder / "truth-2.csv")["cate"].to_numpy() == pytest.approx(study.cate())
    effect = nudging.estimate(study.table)
    assert effect.verdict in run("estimate", folder / "study-2.csv", "--output", tmp_path / "effects.csv")
    assert read_table(tmp_path / "effects.csv")["effect"].tolist() == pytest.approx(
        effect.predict(study.table).tolist()
    )
    with pytest.raises(InputError, match="not an empty folder"):
        run("simulate", folder)


def test_sweep(tmp_path):
    options = ["--repeats", 2, "--learner", "ridge", "--set", "n_samples=100", "--output", tmp_path / "sweep.csv"]
    with joblib.parallel_config(n_jobs=1):
        run("sweep", "balance", "0.3,0.5", *options)
    assert read_table(tmp_path / "sweep.csv")["balance"].tolist() == [0.3, 0.3, 0.5, 0.5]
    with pytest.raises(InputError, match="separated by commas"):
        run("sweep", "balance", "half", *options)


def test_questions_name_the_options_that_answer_them_and_people_keep_their_names(tmp_path):
    names = [f"{number:05}" for number in range(40)]
    rows = [f"{name},{at % 2},{-99 if at == 3 else at % 5}" for at, name in enumerate(names)]
    (trial := tmp_path / "trial.csv").write_text("\n".join(["who,nudge,outcome", *rows]))
    with pytest.raises(InputError, match="Yes, missing: --missing=-99\n  No, real values: --missing none"):
        run("estimate", trial)
    assert "who 00003" in run("estimate", trial, "--missing=-99", "--output", tmp_path / "effects.csv")
    assert read_table(tmp_path / "effects.csv")["who"].tolist() == names[:3] + names[4:]
    assert "Not used: who" in run("estimate", trial, "--missing=none", "--role", "who=not used")


def test_a_report_is_written_and_its_name_is_checked_first(tmp_path):
    nudging.example()[:100].to_csv(trial := tmp_path / "trial.csv", index=False)
    with pytest.raises(InputError, match="docx"):
        run("estimate", trial, "--report", tmp_path / "report.txt")
    printed = run("estimate", trial, "--learner", "ridge", "--report", tmp_path / "report.html")
    page = (tmp_path / "report.html").read_text("utf-8")
    assert printed.splitlines()[0] in page
    assert "Data: trial.csv" in page


def test_a_report_ranks_people_in_the_direction_that_is_wanted(tmp_path):
    nudging.example()[:100].to_csv(trial := tmp_path / "trial.csv", index=False)
    run("estimate", trial, "--learner", "ridge", "--lower-is-better", "--report", tmp_path / "report.html")
    assert "Lower is better" in (tmp_path / "report.html").read_text("utf-8")


def test_another_outcome_is_asked_about_before_it_could_make_the_effect_seem_to_vary(tmp_path):
    table = nudging.example()
    table.assign(trust=table["outcome"] + table["nudge"]).to_csv(trial := tmp_path / "trial.csv", index=False)
    with pytest.raises(InputError, match="Could the nudge have changed 'trust'"):
        run("estimate", trial, "--blocks", "gender")


def test_arms_and_pool(tmp_path):
    nudging.megastudy().to_csv(trial := tmp_path / "trial.csv", index=False)
    assert nudging.compare_arms(trial).verdict in run("arms", trial, "--output", tmp_path / "arms.csv")
    assert len(read_table(tmp_path / "arms.csv")) == 12
    run("simulate", tmp_path / "studies", "--n", 4, "--related", "--set", "n_samples=200")
    pooled = nudging.pool(nudging.generate_related_datasets(4, n_samples=200))
    printed = run("pool", *sorted(tmp_path.glob("studies/study-*.csv")))
    assert pooled.verdict.replace("simulated ", "") in printed
    assert pooled.validate().verdict in printed


def test_a_chance_that_follows_a_feature_has_an_answer_that_can_be_typed(tmp_path):
    table = nudging.example()[["x1", "x2", "outcome"]]
    table.assign(nudge=(table["x1"] + table["x2"] > 0) ^ (table.index % 4 == 0)).to_csv(
        trial := tmp_path / "trial.csv", index=False
    )
    with pytest.raises(InputError, match="depended on it: --blocks features"):
        run("estimate", trial)
    assert "doubly robust" in run("estimate", trial, "--blocks", "features", "--learner", "ridge")
