from string import Formatter

import pytest

from bot.locales import catalogues


def shape(catalogue):
    return {
        key: {field for _, field, _, _ in Formatter().parse(text) if field} for key, text in catalogue.items()
    }


@pytest.mark.parametrize("language", sorted(catalogues().keys() - {"en"}))
def test_a_catalogue_has_every_message_with_the_same_fields(language):
    assert shape(catalogues()[language]) == shape(catalogues()["en"])
