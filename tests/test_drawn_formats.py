"""What a pixel means in the formats that hold shapes."""

import base64
import json
import os
import subprocess

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from label_studio_sdk.converter.brush import encode_rle
from pycocotools import mask as coco_mask
from support import blank, blobby_masks, by_name, command, run, turned_exif, write_json

import coarsely
from coarsely.core.images import encode
from coarsely.labels import shapes


def square(left, top, right, bottom):
    return [[left, top], [right, top], [right, bottom], [left, bottom]]


def labelme(root, *drawn, name="a", **fields):
    blank(root / f"{name}.png")
    entries = [dict(zip(("label", "points", "shape_type"), shape, strict=False)) for shape in drawn]
    fields = {"shapes": entries, "imagePath": f"{name}.png", "imageHeight": 100, "imageWidth": 100} | fields
    return write_json(root / f"{name}.json", fields).parent


def coco(root, *drawn, size=(100, 100), **image):
    names = list(dict.fromkeys(name for name, _ in drawn))
    fields = {
        "images": [
            {"id": 1, "file_name": "a.jpg", "height": size[0], "width": size[1]} | image,
            {"id": 2, "file_name": "b.jpg"},
        ],
        "categories": [{"id": 5 + number, "name": name} for number, name in enumerate(names)],
        "annotations": [
            {"image_id": 1, "category_id": 5 + names.index(name)}
            | (shape if isinstance(shape, dict) else {"segmentation": [np.ravel(shape).tolist()]})
            for name, shape in drawn
        ],
    }
    blank(root / "a.jpg", size)
    blank(root / "b.jpg")
    return write_json(root / "instances.json", fields).parent


def cvat(root, body, rest=""):
    blank(root / "images/a.png")
    (root / "annotations.xml").write_text(
        f'<annotations><image name="a.png" width="100" height="100">{body}</image>{rest}</annotations>'
    )
    return root


def region(**value):
    return {"original_width": 100, "original_height": 100, "value": value}


def at(data, *points, **reading):
    labels = by_name(coarsely.read(data, **reading))["a"]
    return [labels[y][x] for x, y in points]


CAT, DOG = ("cat", square(10, 10, 30, 30)), ("dog", square(60, 60, 80, 80))
ROUGH = ("sky", square(0, 0, 100, 46)), ("road", square(0, 54, 100, 100))


def test_the_rasteriser_takes_pixel_centres_as_pycocotools_does():
    points = np.random.default_rng(0).uniform(-20, 220, (7, 2))
    patch, ours = shapes.polygon(points, (200, 200)), np.zeros((200, 200), bool)
    ours[patch.box] = patch.bitmap
    theirs = coco_mask.decode(coco_mask.frPyObjects([points.ravel().tolist()], 200, 200))[..., 0]
    assert (ours != theirs).sum() < 0.01 * theirs.sum()


def test_an_image_without_annotation_is_unlabelled_and_a_finished_one_is_background(tmp_path):
    assert by_name(coarsely.read(coco(tmp_path / "coco", CAT)))["b"] is None
    labelme(labelme(tmp_path / "me", CAT), name="done")
    blank(tmp_path / "me/untouched.png")
    labels = by_name(coarsely.read(tmp_path / "me"))
    assert (labels["untouched"], set(np.ravel(labels["done"]))) == (None, {"background"})


def test_undrawn_pixels(tmp_path):
    assert at(coco(tmp_path / "1", CAT, DOG), (50, 50), (20, 20)) == ["background", "cat"]
    assert at(tmp_path / "1", (50, 50), undrawn="unlabelled") == [None]
    assert at(labelme(tmp_path / "2", CAT, ("_background_", DOG[1])), (50, 50), (70, 70)) == [None, "background"]
    assert at(labelme(tmp_path / "3", CAT), (50, 50)) == ["background"]
    assert at(tmp_path / "3", (33, 20), (40, 20), rough=5) == [None, "background"]
    assert at(coco(tmp_path / "4", *ROUGH, ("__ignore__", DOG[1])), (50, 50), (70, 70)) == ["background", None]


@pytest.mark.parametrize(
    "make",
    [
        lambda root: labelme(root, CAT, DOG),
        lambda root: coco(root, *ROUGH),
        lambda root: coco(root, ("sky", square(0, 0, 100, 38)), ("road", square(0, 62, 100, 100))),
        lambda root: labelme(root, ("cat", [[5, 5], [40, 20]], "line")),
    ],
)
def test_ambiguous_pixels_stop_everything_but_inspect(tmp_path, make):
    data = make(tmp_path)
    with pytest.raises(coarsely.CoarselyError, match=r"--undrawn background.*--undrawn unlabelled"):
        coarsely.read(data)
    assert coarsely.inspect(data).usable
    assert at(data, (50, 50), undrawn="background") + at(data, (50, 50), undrawn="unlabelled") == ["background", None]


@pytest.mark.skipif(os.name != "posix", reason="needs a pseudo-terminal")
def test_a_terminal_is_asked_and_a_pipe_is_told(tmp_path):
    data = labelme(tmp_path / "in", CAT, DOG)
    assert run("inspect", data).returncode == 0
    assert "--undrawn background" in run("convert", data, tmp_path / "out").stderr
    keyboard, terminal = os.openpty()
    os.write(keyboard, b"what\nb\n")
    subprocess.run(command("convert", data, tmp_path / "out"), stdin=terminal, stderr=terminal, check=True, timeout=60)
    assert at(tmp_path / "out", (50, 50)) == ["background"]


def test_overlaps(tmp_path):
    big = ("wall", square(5, 5, 50, 50))
    assert at(coco(tmp_path / "coco", CAT, big), (20, 20)) == ["cat"]
    assert at(labelme(tmp_path / "me", CAT, big), (20, 20), undrawn="background") == ["wall"]
    body = '<polygon label="up" z_order="2" points="0,0;50,0;0,50"/>'
    body += '<polygon label="down" z_order="-1" points="0,0;40,0;0,40"/>'
    assert at(cvat(tmp_path / "cvat", body), (5, 5), undrawn="background") == ["up"]


def test_boxes_are_counted_and_never_background(tmp_path):
    data = coco(tmp_path, CAT, ("dog", {"segmentation": [], "bbox": [20, 20, 40, 40]}))
    assert at(data, (25, 25), (50, 50), (90, 90)) == ["cat", None, "background"]
    assert coarsely.inspect(data).boxes == 1


@given(blobby_masks(), st.booleans())
def test_coco_run_lengths(tmp_path_factory, mask, compressed):
    code = coco_mask.encode(np.asfortranarray(mask == 1, np.uint8))["counts"].decode()
    counts = code if compressed else shapes.to_runs((mask == 1).ravel("F")).tolist()
    data = coco(
        tmp_path_factory.mktemp("rle"),
        ("cat", {"segmentation": {"size": mask.shape, "counts": counts}}),
        size=mask.shape,
    )
    assert ((np.array(by_name(coarsely.read(data, undrawn="background"))["a"]) == "cat") == (mask == 1)).all()


def test_labelme_shapes_and_embedded_images(tmp_path):
    picture = base64.b64encode(encode(np.ones((100, 100), np.uint8), "PNG")).decode()
    labelme(tmp_path, ("ball", [[20, 20], [30, 20]], "circle"), ("dot", [[50, 50]], "point"), imageData=picture)
    fields = json.loads((tmp_path / "a.json").read_text())
    bitmap = base64.b64encode(encode(np.eye(2, dtype=np.uint8), "PNG")).decode()
    fields["shapes"].append({"label": "bit", "points": [[70, 80], [71, 81]], "shape_type": "mask", "mask": bitmap})
    write_json(tmp_path / "a.json", fields)
    (tmp_path / "a.png").unlink()
    expected = ["ball", None, "dot", "bit", None]
    assert at(tmp_path, (20, 28), (28, 28), (50, 50), (71, 81), (70, 81), undrawn="unlabelled") == expected


def test_cvat_shapes_tracks_and_untouched_frames(tmp_path):
    body = (
        '<ellipse label="egg" cx="50" cy="50" rx="30" ry="4" rotation="45"/><tag label="day"/>'
        '<polyline label="wire" points="0,90;60,90"/>'
        '<mask label="bit" rle="1, 2, 3" left="80" top="5" width="3" height="2"/>'
    )
    track = '<track label="egg"><polygon frame="3" outside="0" points="0,0;9,0;0,9"/>'
    track += '<polygon frame="4" outside="1" points="0,0;9,0;0,9"/></track>'
    for name in ("frame_000003", "frame_000004", "idle"):
        blank(tmp_path / f"images/{name}.PNG")
    data = cvat(tmp_path, body, f'<image name="idle.png"/>{track}')
    assert at(data, (65, 65), (65, 35), (30, 90), (82, 5), (80, 6), undrawn="unlabelled") == [
        "egg",
        None,
        "wire",
        "bit",
        None,
    ]
    labels = by_name(coarsely.read(data, undrawn="unlabelled"))
    assert (labels["frame_000003"][1][1], labels["frame_000004"], labels["idle"]) == ("egg", None, None)


@pytest.mark.parametrize("minimal", [False, True])
def test_label_studio(tmp_path, minimal):
    alpha = np.zeros((100, 100, 4), np.uint8)
    alpha[50:60, 50:60, 3], alpha[60:62, 50:60, 3] = 200, 90
    results = [
        region(points=CAT[1], polygonlabels=["cat"]),
        region(format="rle", rle=encode_rle(alpha.ravel()), brushlabels=["dog"]),
        region(x=80, y=20, radiusX=10, radiusY=5, ellipselabels=["egg"]),
    ]
    address = "/data/upload/3/0a1b2c3d-a.png"
    if minimal:
        flat = [result["value"] | {"original_width": 100, "original_height": 100} for result in results]
        tasks = [{"image": address, "label": flat, "lead_time": 12.5}, {"image": "/data/local-files/?d=x/b%20c.png"}]
    else:
        stale = {"result": [region(points=DOG[1], polygonlabels=["old"])], "updated_at": "2020"}
        tasks = [
            {
                "data": {"photo": address},
                "annotations": [{"result": results, "lead_time": 12.5, "updated_at": "2021"}, stale],
            },
            {"data": {"photo": "b c.png"}, "annotations": [{"result": [], "was_cancelled": True}]},
        ]
    write_json(tmp_path / "export.json", tasks)
    for name in ("a", "b c"):
        blank(tmp_path / f"{name}.png")
    assert at(tmp_path, (20, 20), (55, 55), (55, 61), (87, 20), undrawn="unlabelled") == ["cat", "dog", None, "egg"]
    samples = coarsely.read(tmp_path, undrawn="unlabelled").samples
    assert [(s.seconds, bool(s.labels)) for s in samples] == [(12.5, True), (None, False)]


def test_yolo(tmp_path):
    (tmp_path / "data.yaml").write_text("train: /elsewhere/images/train\nnames:\n  0: no\n  1: dog\n")
    for split, name, text in (
        ("train", "a", "0 .1 .1 .3 .1 .3 .3 .1 .3\r\n\r\n1 0.7 0.7 0.2 0.2\r\n"),
        ("val", "empty", ""),
    ):
        blank(tmp_path / f"images/{split}/{name}.jpg")
        (tmp_path / f"labels/{split}").mkdir(parents=True)
        (tmp_path / f"labels/{split}/{name}.txt").write_text(text)
    assert at(tmp_path, (20, 20), (70, 70), (50, 50)) == ["no", None, "background"]
    assert coarsely.read(tmp_path).split("val").samples[0].mask().max() == 0
    (tmp_path / "labels/val/empty.txt").write_text("0 10 10 30 10 30 30")
    with pytest.raises(coarsely.CoarselyError, match=r"empty\.txt, line 1.*between 0 and 1"):
        coarsely.read(tmp_path)


@pytest.mark.parametrize(
    ("recorded", "drawn"),
    [((100, 60), square(50, 0, 60, 10)), ((60, 100), square(0, 0, 10, 10))],
)
def test_labels_follow_a_turned_photo_in_either_frame(tmp_path, recorded, drawn):
    coco(tmp_path, ("cat", drawn), size=recorded)
    blank(tmp_path / "a.jpg", (60, 100), exif=turned_exif())
    assert at(tmp_path, (55, 5), (5, 5)) == ["cat", "background"]


def test_label_studios_coco_export_of_a_turned_photo(tmp_path):
    coco(tmp_path, ("cat", square(0, 90, 10, 100)), size=(60, 100))
    blank(tmp_path / "a.jpg", (60, 100), exif=turned_exif())
    assert at(tmp_path, (5, 95), (5, 5)) == ["cat", "background"]


def test_a_resized_image_is_a_problem(tmp_path):
    blank(coco(tmp_path, CAT) / "a.jpg", (50, 50))
    with pytest.raises(coarsely.CoarselyError, match="100×100.*50×50"):
        coarsely.read(tmp_path)


def test_paths_from_other_machines_and_two_candidates(tmp_path):
    (coco(tmp_path, CAT, file_name="C:\\Users\\me\\Day2\\A.JPG") / "a.jpg").unlink()
    for day in ("day1", "day2"):
        blank(tmp_path / day / "a.jpg")
    assert [s.name for s in coarsely.read(tmp_path).labelled()] == ["day2/a"]
    (coco(tmp_path, CAT) / "a.jpg").unlink()
    with pytest.raises(coarsely.CoarselyError, match=r"day1.a\.jpg or .*day2.a\.jpg"):
        coarsely.read(tmp_path)


def test_label_studios_yolo_export(tmp_path):
    blank(tmp_path / "images/a.jpg")
    write_json(tmp_path / "notes.json", {"categories": [{"id": 0, "name": "cat"}], "info": {}})
    (tmp_path / "classes.txt").write_text("cat\n")
    (tmp_path / "labels").mkdir()
    (tmp_path / "labels/a.txt").write_text("0 0.1 0.1 0.3 0.1 0.3 0.3 0.1 0.3")
    assert at(tmp_path, (20, 20), (50, 50)) == ["cat", "background"]


def test_an_emptied_annotation_file_is_not_taken_for_no_labels(tmp_path):
    (coco(tmp_path, CAT) / "instances.json").write_text("")
    with pytest.raises(coarsely.CoarselyError, match="instances.json.*empty or damaged"):
        coarsely.read(tmp_path)
