import pytest
from support import scenes, write_own

import coarsely


def test_shares_match_the_papers_table():
    shares = [coarsely.CostModel().share(quality) for quality in ("fine", 4, 8, 16, 32)]
    assert shares == pytest.approx([1, 0.25, 0.161, 0.104, 0.067], abs=5e-4)


def test_timings_replace_the_papers_figures():
    model = coarsely.CostModel.from_timings([("fine", 100), ("fine", 140), (8, 60), (8, None)])
    assert (model.seconds("fine"), model.share(8)) == (120, 0.5)
    assert model.seconds(16) == pytest.approx(60 * 0.104 / 0.161, rel=0.01)


def test_without_timings_cost_is_a_share_and_not_hours(tmp_path):
    cost = coarsely.cost(coarsely.coarsen(write_own(tmp_path, scenes(2)), 4))
    assert (cost.hours, cost.share) == (None, 25)
    assert "hour" not in str(cost)


@pytest.mark.parametrize(
    "text",
    [
        "image,quality,seconds\n000.png,fine,1800\n001.png,8,90.5\n",
        "\ufeffMy labels;;\r\n\r\nSeconds; Image ;Quality\r\n1800;0;Fine\r\n;;\r\n90,5;images\\001.PNG;8,0\r\n",
        'image\tquality\tseconds\n"000"\tfine\t1800\n001\tΔ=8\t90.5 s\n',
    ],
)
def test_labels_csv_as_people_save_it(tmp_path, text):
    (write_own(tmp_path, scenes(2)) / "labels.csv").write_bytes(text.encode())
    assert [(s.quality, s.seconds) for s in coarsely.read(tmp_path)] == [("fine", 1800), (8, 90.5)]
    assert coarsely.cost(tmp_path).hours == pytest.approx(1890.5 / 3600)


def test_every_bad_line_of_labels_csv_is_named(tmp_path):
    table = 'image,quality,seconds\n000.png,good,1\nlost.png,8,1\n001.png,8,"1,234"\n'
    (write_own(tmp_path, scenes(2)) / "labels.csv").write_text(table)
    with pytest.raises(coarsely.CoarselyError, match=r"(?s)line 2.*good.*line 3.*lost.*line 4.*1,234"):
        coarsely.read(tmp_path)


def test_an_image_name_cannot_become_a_formula(tmp_path):
    source = write_own(tmp_path / "in", scenes(1))
    for folder in ("images", "masks"):
        (source / folder / "000.png").rename(source / folder / "=1+1.png")
    rough = coarsely.coarsen(source, 8, out=tmp_path / "out")
    assert "\n'=1+1.png,8," in (tmp_path / "out/labels.csv").read_text()
    assert [(s.name, s.quality) for s in rough] == [("=1+1", 8)]
