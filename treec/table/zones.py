"""Timestamps with an offset: the day of each in a time zone, and the zone that their offsets point to."""

import re
from contextlib import suppress
from importlib.resources import files

import polars as pl

from treec.errors import TreecError
from treec.table.dates import UNIX_EPOCH

UTC = "UTC"
_DAY = 24 * 60
_TIME_WITH_OFFSET = (
    r"(?i)([0-9]{1,2}):([0-9]{2})[0-9:.]*\s?([AP]M)?\s?(?:Z|UTC|GMT|([+-])([0-9]{1,2}):?([0-9]{2})?(?::[0-9]{2})?)$"
)


def moments_of(cells: pl.Series, days: pl.Series) -> pl.DataFrame | None:
    """Each cell's `instant` and `offset` in minutes, or null, given its day as written. None if no cell has any."""
    if not cells.str.contains(":", literal=True).any() or not cells.str.contains(_TIME_WITH_OFFSET).any():
        return None
    parts = cells.str.extract_groups(_TIME_WITH_OFFSET).struct.unnest().with_columns(day=days)
    hour, minute, hours, minutes = (pl.col(group).cast(pl.Int64) for group in "1256")
    half = pl.col("3").str.to_lowercase()
    hour = pl.when(half.is_null()).then(hour).otherwise(hour % 12 + 12 * (half == "pm").cast(pl.Int64))
    offset = (60 * hours.fill_null(0) + minutes.fill_null(0)) * pl.when(pl.col("4") == "-").then(-1).otherwise(1)
    clock = (pl.col("day").cast(pl.Int64) - UNIX_EPOCH) * _DAY + 60 * hour + minute
    return parts.select(instant=clock - offset, offset=offset)


def days_in(zone: str, moments: pl.DataFrame, as_written: pl.Series) -> pl.Series:
    """Ordinals. A cell without an offset stays as written."""
    days = _clock(moments["instant"], zone) // _DAY + UNIX_EPOCH
    return days.cast(pl.Float64).fill_null(as_written)


def zone_of(moments: pl.DataFrame) -> str | None:
    """A zone that had each offset at its instant, and so keeps every day as written."""
    moments = moments.drop_nulls()
    offsets = moments["offset"].unique().to_list()
    if offsets in ([], [0]):
        return UTC
    if len(offsets) == 1 and offsets[0] in range(-12 * 60, 14 * 60 + 1, 60):
        return f"Etc/GMT{-offsets[0] // 60:+}"  # these names have the sign reversed

    def fits(zone: str, some: pl.DataFrame) -> bool:
        return bool((_clock(some["instant"], zone) - some["instant"] == some["offset"]).all())

    sample = moments.gather_every(len(moments) // 100 + 1)
    for zone in _present_zones():
        with suppress(TreecError):  # tzdata may be newer than polars
            if fits(zone, sample) and fits(zone, moments):
                return zone
    return None


def _clock(instants: pl.Series, zone: str) -> pl.Series:
    """What the zone's clocks show, in minutes since 1970."""
    moments = (instants * 60_000).cast(pl.Datetime("ms")).dt.replace_time_zone(UTC)
    try:
        return moments.dt.convert_time_zone(zone).dt.replace_time_zone(None).dt.epoch("ms") // 60_000
    except pl.exceptions.ComputeError:
        raise TreecError(f"the time zone `{zone}` is not known here", hint="name a place, as in Europe/Paris") from None


def _present_zones() -> list[str]:
    """One zone for each way in which clocks run today. New York goes before Havana, which is nearly the same."""
    table = (files("tzdata") / "zoneinfo" / "zonenow.tab").read_text("utf-8")
    return ["America/New_York", *re.findall(r"^XX\t\S+\t(\S+)", table, re.MULTILINE)]
