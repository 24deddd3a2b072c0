"""A last row that is no data, though it has the table's shape."""

import re
from typing import Any, NoReturn

import numpy as np

from limette import LimetteError
from limette.cli.messages import quoted
from limette.cli.reading.names import loosely
from limette.cli.reading.schema import Schema
from limette.cli.reading.sheet import Sheet, is_blank

_SUMMARY = re.compile(
    r"((grand |sub)?totals?|sum|average|mean|summe|gesamt|totale|totaal|somme|итого"
    r"|[合总總小][計计]|합계)( ?:| \(.*\))?"
)
# In fewer cells than this, a sum such as 1 + 2 + 3 = 6 may well be chance.
_FEWEST_ADDENDS = 5


def check_last_label(sheet: Sheet, schema: Schema) -> None:
    """Refuse a last row that calls itself a total, or that holds nothing but a remark."""
    filled = [cells for cells in sheet.columns if sheet.may_have_footer and not is_blank(cells[-1])]
    label = filled[0][-1] if filled else None
    if not isinstance(label, str) or filled[0].count(label) > 1 or len(sheet.columns) == 1:
        return
    if any(label in map(str, column.levels) for column in schema.expected.values()):
        return
    if _SUMMARY.fullmatch(loosely(label)):
        _refuse(sheet, f"starts with {quoted(label)}, and looks like a row of totals")
    if len(filled) == 1 and re.search(r": |\w \w" if len(sheet.columns) > 2 else ": ", label):
        _refuse(sheet, f"has only {quoted(label)}, and looks like a note")


def check_last_sums(sheet: Sheet, frame: Any) -> None:
    """Refuse a last row of which half the numbers are the sums of their columns."""
    numbers = frame.select_dtypes("number", exclude="timedelta")
    if not sheet.may_have_footer or numbers.empty:
        return
    last, above = numbers.iloc[-1].astype(float), numbers.iloc[:-1].astype(float).fillna(0)
    # The cells may have been rounded for show, after they were added up.
    sums = np.isclose(last, above.sum(), rtol=1e-3, atol=0) & (last.abs() > above.abs().max())
    if 2 * sums.sum() >= last.count() and np.count_nonzero(above.loc[:, sums]) >= _FEWEST_ADDENDS:
        _refuse(sheet, f"has the sum of {quoted(sums.idxmax())}, and looks like a row of totals")


def _refuse(sheet: Sheet, cause: str) -> NoReturn:
    flag = sheet.source.flag("skip_footer")
    raise LimetteError(
        f"{sheet.place(-1)}, {cause}. Pass {flag} {(sheet.source.flags.skip_footer or 0) + 1} to "
        f"leave it out, or {flag} 0 if every row is data."
    )
