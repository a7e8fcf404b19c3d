"""A second person's review of a batch."""

import pytest

from limbwise.errors import LimbwiseError
from limbwise.store.tables.review import BatchStatus
from tests.support.helpers import propose


@pytest.fixture
def batch(project, track):
    propose(project, track, range(20))
    project.pose_edits("Annotator A").accept([track], range(20))
    project.labelling("Annotator B").place_point(track, 30, "nose", (1, 1))
    return project.review.submit(1, range(120), "Annotator A", seed=4)


def test_a_second_person_gets_a_seeded_twentieth_of_the_points_and_their_share_of_the_masks(project, batch):
    with pytest.raises(LimbwiseError, match="second person"):
        project.review.start(batch, " annotator a")
    project.review.start(batch, "Annotator B", 0.25)
    checks = project.review.checks(batch)
    assert (sum(not check.is_mask for check in checks), sum(check.is_mask for check in checks)) == (17, 5)
    assert max(check.frame for check in checks) < 20
    project.history.undo()
    project.review.start(batch, "Annotator C", 0.25)
    assert project.review.checks(batch) == checks


@pytest.mark.parametrize(
    ("points", "masks", "status"),
    [(3, 4, BatchStatus.PASSED), (4, 0, BatchStatus.SENT_BACK), (0, 5, BatchStatus.SENT_BACK)],
)
def test_under_four_fifths_agreement_sends_a_batch_back(project, batch, points, masks, status):
    review = project.review
    review.start(batch, "Annotator B")
    with pytest.raises(LimbwiseError, match="comment"):
        review.record_verdict(batch, review.checks(batch)[0], "Annotator B", agreed=False, comment=" ")
    for is_mask, wrong in ((False, points), (True, masks)):
        for count, check in enumerate(check for check in review.checks(batch) if check.is_mask is is_mask):
            review.record_verdict(batch, check, "Annotator B", count >= wrong, "Too high")
    assert review.batches()[0].status is status
    by_name, by_annotator = review.agreement()
    assert [(count.agreed, count.checked) for count in by_annotator["Annotator A"]] == [
        (17 - points, 17),
        (20 - masks, 20),
    ]
    assert sum(tally.checked for tally in by_name.values()) == 37
    review.submit(1, range(120), "Annotator A")
    again = BatchStatus.HANDED_IN_AGAIN if status is BatchStatus.SENT_BACK else status
    assert [stored.status for stored in review.batches()] == [again, BatchStatus.WAITING]
