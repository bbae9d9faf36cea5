"""The rules by which statements become claims hold for any statements."""

from datetime import UTC, datetime, timedelta
from itertools import pairwise

from hypothesis import given
from hypothesis import strategies as st

from memory.claims import attributes, timeline
from memory.claims.timeline import Statement

START = datetime(2026, 1, 1, tzinfo=UTC)


@st.composite
def statements(draw, of=("lives in",), more=("restores",)):
    said = st.tuples(
        st.sampled_from(of),
        st.sampled_from(["Bandung", "Jakarta", "Jakarta Selatan", "Solo"]),
        st.sampled_from(["holds", "holds", "replaces", "outdates", "ends", "denies", "retires", *more]),
        st.integers(0, 5),
    )
    return [
        Statement(
            id=n,
            message_id=n,
            claim_id=None,
            platform=None,
            at=START + timedelta(days=day),
            type="identity",
            subject="user",
            attribute=attribute,
            value=value,
            quote=value,
            value_key=attributes.value_key(attribute, value),
            effect=effect,
        )
        for n, (attribute, value, effect, day) in enumerate(draw(st.lists(said, max_size=12)), 1)
    ]


@given(statements())
def test_no_restoring_gives_a_single_valued_attribute_two_values(said):
    assert sum(not interval.ending for interval in timeline.intervals(said, now=None)) <= 1


@given(statements(more=()))
def test_a_single_valued_attribute_has_one_value_at_a_time(said):
    intervals = timeline.intervals(said, now=None)
    for earlier, later in pairwise(intervals):
        assert earlier.statements[-1].at <= earlier.until <= later.statements[0].at


@given(statements(of=attributes.LIKINGS))
def test_nothing_is_both_liked_and_disliked(said):
    holding = [
        interval.best.value_key for interval in timeline.intervals(said, now=None) if not interval.ending
    ]
    assert len(holding) == len(set(holding))


@given(statements(of=("visited",)) | statements(), st.randoms())
def test_the_order_of_processing_changes_nothing_and_no_source_is_lost(said, random):
    intervals = timeline.intervals(said, now=None)
    assert timeline.intervals(random.sample(said, len(said)), now=None) == intervals
    assert sorted(each.id for interval in intervals for each in interval.statements) == [
        each.id for each in said if each.effect in ("holds", "replaces")
    ]
