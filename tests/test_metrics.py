import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from scipy import ndimage
from sklearn import metrics
from support import blobby_masks

from coarsely import ClassSet, Scores

FIVE = ClassSet(tuple("abcde"))


def guess_at(truth, shift):
    return np.roll(np.where(truth == 255, 0, truth), shift, (0, 1)).astype(np.uint8)


@given(blobby_masks(), st.integers(0, 9))
def test_scores_agree_with_scikit_learn(truth, shift):
    assume((truth != 255).any())
    predicted = guess_at(truth, shift)
    scores = Scores.of(truth, predicted, FIVE)
    pair = truth[truth != 255], predicted[truth != 255]
    assert (scores.confusion == metrics.confusion_matrix(*pair, labels=range(5))).all()
    assert scores.pixel_accuracy == pytest.approx(100 * metrics.accuracy_score(*pair))
    assert scores.miou == pytest.approx(100 * metrics.jaccard_score(*pair, average="macro"))
    measured = [score for score in scores.iou.values() if score is not None]
    assert measured == pytest.approx(100 * metrics.jaccard_score(*pair, average=None))
    assert scores.iou["e"] is None


@given(blobby_masks(), st.integers(0, 9))
def test_boundary_iou_agrees_with_scipy(truth, shift):
    predicted = guess_at(truth, shift)
    reach = max(1, round(0.02 * np.hypot(*truth.shape)))
    for value, score in enumerate(Scores.of(truth, predicted, FIVE).boundary_iou.values()):
        regions = truth == value, (predicted == value) & (truth != 255)
        a, b = (r & ~ndimage.binary_erosion(r, np.ones((3, 3)), reach, border_value=1) for r in regions)
        assert score == (pytest.approx(100 * (a & b).sum() / (a | b).sum()) if (a | b).any() else None)


def test_counts_stay_exact_on_huge_images():
    mask = np.zeros((4201, 4201), np.uint8)
    assert Scores.of(mask, mask, FIVE).confusion[0, 0] == mask.size
