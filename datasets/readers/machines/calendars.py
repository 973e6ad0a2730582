"""The date of each test, in a file that writes one date and then only times of day."""

import datetime
import re
from dataclasses import dataclass

from ..cells.times import iso_stamp

_CLOCK = re.compile(r"([01]?\d|2[0-3]):([0-5]\d)(?::([0-5]\d))?(?:\s*([AP])M)?", re.IGNORECASE)
# Tests are written in order, so a clock that goes back further than a change of summer time or
# a correction could explain has passed midnight.
_LONGEST_SETBACK_MINUTES = 120


@dataclass
class Calendar:
    """The `date` of the latest test, if it is known, and its `minute` of the day."""

    date: datetime.date | None = None
    minute: int = 0

    @staticmethod
    def starting(year: str, month: str, day: str) -> "Calendar":
        """A calendar from this date. It has none if there is no such day."""
        try:
            return Calendar(datetime.date.fromisoformat(iso_stamp(year, month, day) or ""))
        except ValueError:
            return Calendar()

    def stamp(self, clock: str) -> str | None:
        """ISO text for the next test, or None if `clock` is no time of day.

        >>> calendar = Calendar.starting("2021", "12", "31")
        >>> calendar.stamp("23:58"), calendar.stamp("0:02")
        ('2021-12-31 23:58', '2022-01-01 00:02')
        """
        if not (found := _CLOCK.fullmatch(clock.strip())):
            return None
        hours, minutes, seconds, half = found.groups()
        hour = int(hours) % 12 + 12 * (half in "pP") if half else int(hours)
        before, self.minute = self.minute, 60 * hour + int(minutes)
        past_midnight = before - self.minute > _LONGEST_SETBACK_MINUTES
        if past_midnight and self.date and self.date < datetime.date.max:
            self.date += datetime.timedelta(days=1)
        time = f"{hour:02}:{minutes}:{seconds}" if seconds else f"{hour:02}:{minutes}"
        return f"{self.date} {time}" if self.date else time
