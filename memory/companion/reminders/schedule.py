"""When a reminder is due. It repeats in local time, so daylight saving does not shift it."""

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
        times = (local.replace(tzinfo=zone).astimezone(UTC) for local in self._local_times())
        return next((each for each in times if each > moment), None)

    def _local_times(self) -> Iterator[datetime]:
        if self.repeat is None:
            yield self.starts
            return
        step = relativedelta(**{f"{self.repeat}s": self.every})  # type: ignore[arg-type]
        for number in itertools.count():
            at = self.starts + step * number  # from the start, so that the 31st comes back after February
            days = sorted(day - at.isoweekday() for day in self.weekdays) or [0]
            for offset in days:
                if (local := at + timedelta(days=offset)) >= self.starts:
                    yield local
