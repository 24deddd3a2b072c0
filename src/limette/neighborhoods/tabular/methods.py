"""What sets apart the three neighborhoods of a row."""

from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass

from limette.arrays import Bools, Ints
from limette.explanation.vocabulary import OF_BINS, OF_SLOPES, OF_VALUES, Vocabulary
from limette.sampling.design import Design
from limette.sampling.table.designs import TableDesigns


@dataclass(frozen=True, slots=True)
class Method:
    """One value of the option `neighborhood`.

    Attributes:
        design: Gives a row's, from its places, its unseen values and which features are shifted.
        vocabulary: As in `Neighborhood`.
        poor_fit_cures: Likewise.
        by_bin: Whether a feature's place is its bin, and not its value.
        shifts: Whether numbers are shifted, and not drawn.
    """

    design: Callable[[TableDesigns, Ints, Mapping[int, Hashable], Bools], Design]
    vocabulary: Vocabulary
    poor_fit_cures: tuple[str, ...] = ()
    by_bin: bool = False
    shifts: bool = False


_BY_VALUE = ('neighborhood="values"',)
METHODS = {
    "values": Method(TableDesigns.values_design, OF_VALUES),
    "bins": Method(TableDesigns.bins_design, OF_BINS, _BY_VALUE, by_bin=True),
    "slopes": Method(TableDesigns.slopes_design, OF_SLOPES, _BY_VALUE, by_bin=True, shifts=True),
}
