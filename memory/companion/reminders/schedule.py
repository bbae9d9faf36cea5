"""When a reminder is due. It repeats by the clock on the wall, whatever summer time does."""

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta, tzinfo
from typing import Literal

from dateutil.relativedelta import relativedelta

Repeat = Literal["day", "week", "month", "year"]


@dataclass(frozen=True, kw_only=True)
class Schedule:
    starts: datetime  # with no zone
    repeat: Repeat | None = None
    every: int = 1
    weekdays: Sequence[int] = ()  # Monday is 1

    def after(self, moment: datetime, zone: tzinfo) -> datetime | None:
        """The first time after a moment. A skipped hour falls an hour on, and a doubled one counts once."""
        times = (wall.replace(tzinfo=zone).astimezone(UTC) for wall in self._on_the_wall())
        return next((each for each in times if each > moment), None)

    def _on_the_wall(self) -> Iterator[datetime]:
        if self.repeat is None:
            yield self.starts
            return
        step = relativedelta(**{f"{self.repeat}s": self.every})  # type: ignore[arg-type]
        for number in itertools.count():
            at = self.starts + step * number  # from the start, so that the 31st comes back after February
            days = sorted(day - at.isoweekday() for day in self.weekdays) or [0]
            yield from (each for offset in days if (each := at + timedelta(days=offset)) >= self.starts)
