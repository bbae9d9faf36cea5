"""The part of a long message that a hit shows."""

from datetime import UTC, datetime

from memory import Hit, Message
from memory.archive import passages
from memory.text import count_tokens, terms


def test_an_excerpt_has_the_word_that_matched_though_the_meaning_matched_elsewhere():
    days = " ".join(
        f"On day {number} we cycled past harbour {number} and ate noodles." for number in range(60)
    )
    text = f"{days} The code word is marzipan."
    said = Message(id=1, thread_id=1, at=datetime(2025, 1, 1, tzinfo=UTC), role="user", text=text)
    hit = Hit(message=said, score=1, is_relevant=True, _keywords=terms.keywords("marzipan"), _part=2)
    excerpt = hit.excerpt(100)
    assert "marzipan" in excerpt
    assert any(each.strip(" …") in passages.of_message(text, "user")[2] for each in excerpt.split(". "))
    assert count_tokens(excerpt) <= 110
