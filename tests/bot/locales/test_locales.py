from string import Formatter

import pytest

from bot.locales import catalogues
from memory.text.languages import cue


def shape(catalogue):
    return {
        key: {field for _, field, _, _ in Formatter().parse(text) if field} for key, text in catalogue.items()
    }


@pytest.mark.parametrize("language", sorted(catalogues().keys() - {"en"}))
def test_a_catalogue_has_every_message_with_the_same_fields(language):
    assert shape(catalogues()[language]) == shape(catalogues()["en"])


@pytest.mark.parametrize("language", sorted(catalogues()))
def test_a_receipt_that_a_model_copies_is_recognised_as_a_claim(language):
    for key in ("remind.set", "remind.cancelled"):
        assert cue("promises_reminder").search(catalogues()[language][key].lower())
