import json
import os
import pty
import shlex
import subprocess
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import command, run

import coarsely
from coarsely.planning.curve import Curve
from coarsely.planning.mix import Mix
from coarsely.planning.results import Cell, Results, read_results


def law(mix):
    blur = sum(count * delta / 4 for delta, count in mix.rough) / (mix.coarse + 10 * mix.fine)
    return 80 - 40 * mix.images**-0.7 - blur


MIXES = [Mix.of([(quality, size)]) for quality in ("fine", 4.0, 8.0, 16.0) for size in (4, 8, 16, 32)]
MIXES += [Mix(2, ((delta, 16),)) for delta in (4.0, 16.0)]
CELLS = tuple(Cell(mix, round(law(mix), 2), train_seconds=5 + mix.images) for mix in MIXES)
PILOT = Results(CELLS, Mix(40), 500, "default", "my photos; rm -rf")


@pytest.fixture
def table(tmp_path):
    (tmp_path / "results.csv").write_text(PILOT.to_text())
    return tmp_path / "results.csv"


def test_a_known_law_is_recovered_inside_its_range():
    for text in ("8:120", "fine:60", "16:100,fine:5"):
        plan = coarsely.plan(PILOT, mix=text)
        assert plan.low < law(Mix.parse(text)) < plan.high < plan.low + 6
        assert plan.expected_miou == pytest.approx(law(Mix.parse(text)), abs=1)
        assert plan.training_seconds > 37


@given(st.floats(0.01, 60), st.integers(40, 900), st.booleans())
def test_a_plan_keeps_to_its_hours_and_to_the_images_that_exist(hours, images, from_scratch):
    plan = coarsely.plan(PILOT, hours=hours, images=images, from_scratch=from_scratch)
    assert plan.hours <= hours + 1e-3
    assert plan.coarse_images + plan.fine_images <= images - 40 * (not from_scratch)
    assert (plan.delta is None) == (plan.coarse_images == 0)
    assert plan.low <= plan.expected_miou <= plan.high


def test_the_best_mix_is_near_the_best_there_is_and_a_target_costs_no_more():
    plan, costs = coarsely.plan(PILOT, hours=0.8, from_scratch=True), coarsely.CostModel()
    rivals = [
        Mix.of([("fine", fine), (delta, int((10 - fine) / costs.share(delta)))])
        for fine in range(11)
        for delta in (4.0, 8.0, 16.0)
    ]
    assert law(Mix.of([("fine", plan.fine_images), (plan.delta, plan.coarse_images)])) > max(map(law, rivals)) - 0.3
    assert 0.7 < coarsely.plan(PILOT, target=plan.expected_miou - 0.01, from_scratch=True).hours <= 0.8


def test_it_says_when_to_stop_and_what_is_out_of_reach():
    assert coarsely.plan(PILOT, target=70).verdict == "stop labelling"
    assert coarsely.plan(PILOT, hours=5, images=40).verdict == "stop labelling"
    assert coarsely.plan(PILOT, target=95).verdict == "out of reach"
    assert coarsely.plan(PILOT, mix="8:501").verdict == "out of reach"


def test_a_pilot_without_fine_labels_never_promises_them():
    rough = replace(PILOT, cells=tuple(one for one in CELLS if not one.mix.fine), had=Mix(0, ((4.0, 32),)))
    plan = coarsely.plan(rough, hours=3)
    assert plan.fine_images == 0 < plan.coarse_images
    assert any("cannot tell" in note for note in plan.notes)


def test_it_doubts_larger_sets_where_the_study_limited_its_training():
    limited = replace(PILOT, settings=("steps=50",))
    cases = (limited, "8:100"), (limited, "8:20"), (PILOT, "8:100")
    doubts = ["limited its training" in " ".join(coarsely.plan(study, mix=mix).notes) for study, mix in cases]
    assert doubts == [True, False, False]


def test_timings_come_from_options_then_from_files_and_else_are_said_to_be_assumed(table):
    assumed = json.loads(run("plan", table, "--mix", "fine:100", "--json").stdout)
    assert (assumed["hours"], assumed["delta"], "assume" in assumed["notes"][-1]) == (8, None, True)
    assert shlex.split(assumed["commands"][0])[2] == PILOT.data
    (table.parent / "labels.csv").write_text("image;quality;seconds\na.jpg;fine;30,5\nb.jpg;Fine;41,5\n")
    assert coarsely.plan(table, mix="fine:100").hours == 1
    (table.parent / "slow.csv").write_text("Quality;Seconds\nfine;1.800\n8;20,5\n")
    assert coarsely.plan(table, mix="fine:100", timings=table.parent / "slow.csv").hours == 50
    assert coarsely.plan(table, mix="fine:100", seconds={"fine": 72}).hours == 2


def test_at_a_terminal_it_asks_before_it_quotes_hours(table):
    keyboard, terminal = pty.openpty()
    os.write(keyboard, b"36\n\n")
    line = command("plan", table, "--mix", "fine:100", "--json")
    done = subprocess.run(line, stdin=terminal, stderr=terminal, stdout=subprocess.PIPE, timeout=60)
    assert json.loads(done.stdout)["hours"] == 1
    assert b"How many seconds" in os.read(keyboard, 4000)


@pytest.mark.parametrize(
    "text",
    [
        "delta,coarse_images,fine_images,miou\n,0,3000,85.25\n8,12000,1000,90.5\n",
        '\ufeffDelta,Coarse Images,Fine_images,mIoU\r\n,0,"3,000",85.25%\r\n8.0,"12,000",1000.0,90.50\r\n,,,\r\n',
        "My study\n\nmiou;delta;coarse_images;fine_images\n85,25;;0;3.000\n90,5;8;12 000;1000\n",
    ],
)
def test_a_table_reads_the_same_after_a_spreadsheet(tmp_path, text):
    (tmp_path / "r.csv").write_bytes(text.encode())
    assert read_results(tmp_path / "r.csv").cells == (Cell(Mix(3000), 85.25), Cell(Mix(1000, ((8.0, 12000),)), 90.5))


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        (",0,10,50\n", "one set size"),
        (",0,10,0.5\n,0,20,0.6\n", "percentages"),
        (",0,12.000,50.1\n", "line 2"),
        (",5,0,50\n", "their delta"),
        (",0,10,#DIV/0!\n", "not a plain number"),
    ],
)
def test_a_bad_table_is_explained(tmp_path, rows, message):
    (tmp_path / "r.csv").write_text("delta,coarse_images,fine_images,miou\n" + rows)
    with pytest.raises(coarsely.CoarselyError, match=message):
        coarsely.plan(tmp_path / "r.csv", hours=1)


def test_the_small_cells_of_the_papers_table_predict_its_large_ones(shared):
    whole = read_results(shared / "data/zlateski-table1.csv")
    small = tuple(one for one in whole.cells if max(one.mix.fine, one.mix.coarse) <= 12000)
    curve, large = Curve.fit(replace(whole, cells=small)), [one for one in whole.cells if one not in small]
    assert np.mean([abs(curve.expected(one.mix) - one.miou) for one in large]) < 0.6
    ranges = np.array([(*curve.range(one.mix), one.miou) for one in large]).T
    assert ((ranges[0] <= ranges[2]) & (ranges[2] <= ranges[1])).mean() >= 0.8
    assert (ranges[1] - ranges[0]).max() <= 3
