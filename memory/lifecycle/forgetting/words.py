"""Which text has the words that are to be forgotten."""

import re
from dataclasses import dataclass
from typing import Self

from memory.database.connection import Db
from memory.text import languages, terms
from memory.text.languages import cue

_SUBSTRING_LENGTH = 5  # letters, from which a word also counts within another


@dataclass(frozen=True)
class Words:
    """What is to be forgotten: text that has all of these words, in any case and with any accents.

    A short word counts with a common ending, and a longer one anywhere within another word.
    """

    words: tuple[str, ...]

    @classmethod
    def of(cls, phrase: str) -> Self:
        bare = cue("forget_about").sub("", cue("forget_about").sub("", phrase.lower()).strip())
        return cls(tuple(dict.fromkeys(terms.words(re.sub(r"['’]s\b", "", bare)) or terms.words(phrase))))

    def are_in(self, *texts: str | None) -> bool:
        if not self.words:
            return False
        present = set(terms.words(" ".join(filter(None, texts))))
        present |= set(map(terms.collapse_repeats, present))
        return all(
            any(word in each for each in present)
            if len(word) >= _SUBSTRING_LENGTH
            else present & _spellings(word)
            for word in self.words
        )

    async def query(self, db: Db, person_id: int) -> str:
        """Build the tsquery that finds every message that may have the words."""
        alternatives = []
        for word in self.words:
            found = {form for spelling in _spellings(word) for form in terms.forms(spelling)}
            if len(word) >= _SUBSTRING_LENGTH:  # a stem may have lost its last letter
                within = "SELECT term FROM term_counts WHERE person_id = $1 AND strpos(term, $2) > 0"
                found.update(row[0] for row in await db.fetch(within, person_id, word[:-1]))
            alternatives.append(terms.any_of(found))
        return terms.owned(person_id, *alternatives)


def _spellings(word: str) -> set[str]:
    return {word, *(word + ending for ending in languages.all_of("endings"))}
