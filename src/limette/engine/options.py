"""The options of one call to `explain` or `explain_many`."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, Literal, TypeAlias, get_args

from limette.errors import LimetteError, check_choice, check_count, check_positive, did_you_mean
from limette.explanation.instances import Cell
from limette.explanation.result import Label
from limette.older_pickles import reads_older_pickles
from limette.surrogate.constrained import no_pairs
from limette.surrogate.selection import Selection

if TYPE_CHECKING:
    from limette.engine.stopping import StoppingRule

Link: TypeAlias = Literal["identity", "logit", "auto"]
Tolerance: TypeAlias = float | Literal["ranking"]
# Why a run's result was taken before its end.
CutShort: TypeAlias = Literal["under way", "out of time", "stopped"]

# The instance, and enough others to see any spread.
MIN_SAMPLES = 8
MAX_SAMPLES = 10_000_000
MAX_INTERACTIONS = 50
# A quick look ends here by default. Leaders that are still in doubt are then marked so.
_MAX_FOR_RANKING = 1024
# The options of a call that its results keep, in this order.
RECORDED = (
    "num_features",
    "selection",
    "num_samples",
    "tolerance",
    "max_samples",
    "link",
    "interactions",
    "seed",
)


def _check_budget(option: str, given: object) -> int:
    count = check_count(option, given, MIN_SAMPLES)
    if count > MAX_SAMPLES:
        raise LimetteError(f"{option} may be at most {MAX_SAMPLES:,}, not {count:,}.")
    return count


def _check_tolerance(given: object) -> Tolerance:
    if not isinstance(given, str):
        return check_positive("tolerance", given)
    if given != "ranking":
        raise LimetteError(
            f'tolerance must be a number above 0, or "ranking", not {given!r}.'
            + did_you_mean(given, ["ranking"])
        )
    return "ranking"


@reads_older_pickles
@dataclass(frozen=True, slots=True, kw_only=True)
class Options:
    """Checked options. `Explainer.explain` documents those that are not listed.

    Attributes:
        settings: What results keep: the explainer's options, to which the `RECORDED` are added.
        comparable: Whether two classes default to the second, so that signs can be compared.
        keeps_every_output: However many there are.
        instances: How many the call explains.
        chose_logits: What `link="auto"` has come to, once it has.
        cut_short: Set in the options of an unfinished run's result.
        spent: The calls that were made for the instance before its run.
        ranking_rule: Gives the explainer's own rule for `tolerance="ranking"`, if it has one.
    """

    settings: dict[str, Cell]
    num_features: int | None
    selection: Selection | None
    num_samples: int | None
    tolerance: Tolerance
    max_samples: int
    link: Link = "identity"
    interactions: int = 0
    seed: int = 0
    target: Label | None = None
    comparable: bool = False
    keeps_every_output: bool = False
    instances: int = 1
    chose_logits: bool | None = None
    max_seconds: float | None = None
    cut_short: CutShort | None = None
    spent: int = 0
    ranking_rule: "Callable[[Options], StoppingRule] | None" = None

    def __post_init__(self) -> None:
        recorded = {name: getattr(self, name) for name in RECORDED}
        if self.max_seconds is not None:  # No key by default, so that older checkpoints match.
            recorded["max_seconds"] = self.max_seconds
        object.__setattr__(self, "settings", self.settings | recorded)

    @classmethod
    def checked(
        cls, settings: dict[str, Cell], default_max_samples: int, **given: Any
    ) -> "Options":
        """Refuse bad options, and turn NumPy's numbers into Python's."""
        check_choice("selection", given["selection"], (None, *get_args(Selection)))
        check_choice("link", given["link"], get_args(Link))
        num_features, num_samples = given["num_features"], given["num_samples"]
        max_samples = given["max_samples"]
        if num_samples is not None:
            num_samples = _check_budget("num_samples", num_samples)
        if max_samples is not None:
            max_samples = _check_budget("max_samples", max_samples)
        if num_samples and max_samples and num_samples > max_samples:
            raise LimetteError(
                f"num_samples={num_samples} is over max_samples={max_samples}. Give num_samples "
                "for a fixed budget, or max_samples for one that adapts."
            )
        interactions = check_count("interactions", given["interactions"], 0)
        if interactions > MAX_INTERACTIONS:
            raise LimetteError(
                f"interactions may be at most {MAX_INTERACTIONS}, not {interactions}."
            )
        if num_features is not None:
            num_features = check_count("num_features", num_features)
        tolerance, seconds = _check_tolerance(given["tolerance"]), given.get("max_seconds")
        if tolerance == "ranking":
            default_max_samples = min(default_max_samples, _MAX_FOR_RANKING)
        numbers = {
            "num_features": num_features,
            "num_samples": num_samples,
            "tolerance": tolerance,
            "max_seconds": None if seconds is None else check_positive("max_seconds", seconds),
            "max_samples": max_samples or num_samples or default_max_samples,
            "interactions": interactions,
            "seed": check_count("seed", given["seed"], 0),
        }
        return cls(settings=settings, **given | numbers)

    def changed(self, changes: Mapping[str, Any]) -> "Options":
        """With some of the `RECORDED` replaced, and checked as `explain` checks them."""
        given = {name: getattr(self, name) for name in RECORDED} | dict(changes)
        checked = Options.checked(self.settings, self.max_samples, **given)
        if checked.interactions and self.is_shapley:
            raise no_pairs()
        values = {name: getattr(checked, name) for name in changes}
        # What `link="auto"` chose for one surrogate says nothing of another.
        differing = {name for name, value in values.items() if value != getattr(self, name)}
        is_same_fit = differing <= (set() if checked.selection else {"num_features"})
        return replace(self, **values, chose_logits=self.chose_logits if is_same_fit else None)

    @property
    def is_shapley(self) -> bool:
        """Whether that is the explainer's kernel."""
        return self.settings.get("kernel") == "shapley"

    @property
    def logits(self) -> bool:
        """Whether log-odds are explained."""
        return self.link == "logit" or bool(self.chose_logits)

    @property
    def is_undecided(self) -> bool:
        """Whether the link is still to be chosen."""
        return self.link == "auto" and self.chose_logits is None

    def decided(self, logits: bool) -> "Options":
        """With that choice made, if there is one to make."""
        return replace(self, chose_logits=logits) if self.is_undecided else self

    @property
    def budget(self) -> int:
        """The most inputs that the model may be sent in one instance's run."""
        return (self.num_samples or self.max_samples) - self.spent

    @property
    def fixed_budget(self) -> int | None:
        """That, where it does not adapt."""
        return self.budget if self.num_samples else None

    @property
    def budget_name(self) -> str:
        """What limited the sampling: an option, where one did."""
        if self.cut_short:
            return "max_seconds" if self.cut_short == "out of time" else "number of calls"
        return "num_samples" if self.num_samples else "max_samples"
