from datetime import timedelta
from typing import get_args

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bot.locales import catalogues
from memory import prompts
from memory.state import channels
from memory.state.channels import BASELINE, CHANNELS

levels = st.tuples(*[st.floats(0, 1)] * 8)
waits = st.timedeltas(timedelta(0), timedelta(days=4000))
feelings = st.lists(st.sampled_from(get_args(channels.Feeling)))


@given(levels, waits, waits)
def test_decay_composes(start, first, second):
    stepwise = channels.relax(channels.relax(start, first), second)
    assert stepwise == pytest.approx(channels.relax(start, first + second))


@given(levels, feelings, waits)
def test_an_exchange_moves_a_channel_by_a_bounded_step_and_never_out_of_range(start, felt, wait):
    pushed = channels.push(start, felt)
    assert all(abs(new - old) <= c.step + 1e-9 for c, old, new in zip(CHANNELS, start, pushed, strict=True))
    assert all(0 <= level <= 1 for level in (*pushed, *channels.relax(pushed, wait)))


def test_every_extreme_has_words_for_the_model_and_the_person():
    names = {*channels.notable((0,) * 8), *channels.notable((1,) * 8)}
    assert len(names) == 15
    assert channels.notable(BASELINE) == []
    assert names <= prompts.table("context")["state"].keys()
    assert {f"mood.{name}" for name in names} <= catalogues()["en"].keys()
