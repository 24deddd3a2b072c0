"""What may change in a row. Every method and the judge get the same limits."""

from dataclasses import dataclass

HOURS = 20, 60
_NO_JOB = {"?", "Never-worked", "Without-pay"}


@dataclass(frozen=True)
class Setting:
    """So many rows, in which `capital` may or may not change."""

    name: str
    rows: int
    capital: bool

    def limits(self, row, data):
        """Each free column's (low, high) or list of categories. The row itself is within them."""
        own = row.iloc[0]
        limits = {
            name: (int(own[name]), int(max(own[name], data[name].max())))
            for name in ("age", "education-num")
        }
        hours = int(own["hours-per-week"])
        limits["hours-per-week"] = min(HOURS[0], hours), max(HOURS[1], hours)
        for name in ("workclass", "occupation"):
            limits[name] = sorted(set(data[name].unique()) - _NO_JOB | {own[name]})
        for name in ("capital-gain", "capital-loss") if self.capital else ():
            limits[name] = 0, int(max(own[name], data[name].max()))
        return limits


def allows(limits, name, value):
    """Whether a column may change to this value."""
    limit = limits.get(name, [])
    return limit[0] <= value <= limit[1] if isinstance(limit, tuple) else value in limit


# A large capital gain alone gets nearly anyone accepted, so the second setting is the harder.
SETTINGS = Setting("capital free", 100, capital=True), Setting("capital fixed", 20, capital=False)
