"""What the columns of Adult and Ames mean, as rules. None of this comes from Limette's search.

Each takes a frame, and says which rows break it.
"""

import numpy as np

_SCHOOLING = [
    *("Preschool", "1st-4th", "5th-6th", "7th-8th", "9th", "10th", "11th", "12th", "HS-grad"),
    *("Some-college", "Assoc-voc", "Assoc-acdm", "Bachelors", "Masters", "Prof-school"),
    "Doctorate",
]
_WITH_SPOUSE = ["Married-civ-spouse", "Married-AF-spouse"]
# The classes of dwelling that name a number of storeys, and those that name an age.
_STYLES = {
    **dict.fromkeys((20, 30, 120), "1Story"),
    **dict.fromkeys((60, 70, 160), "2Story"),
    45: "1.5Unf",
    50: "1.5Fin",
    85: "SFoyer",
}
_SINCE_1946, _BEFORE_1946 = (20, 60, 120, 160), (30, 70)


def _absent_together(*columns):
    def breaks(rows):
        absent = rows[list(columns)].isna() | (rows[list(columns)] == 0)
        return absent.any(axis=1) & ~absent.all(axis=1)

    return breaks


def _total(total, *parts):
    return lambda rows: (rows[total] - rows[list(parts)].sum(axis=1, skipna=False)).abs() > 0


def _schooling(rows):
    return rows["education"] != np.array(_SCHOOLING)[rows["education-num"] - 1]


def _sex_of_spouse(rows):
    expected = rows["relationship"].map({"Husband": "Male", "Wife": "Female"})
    return expected.notna() & (expected != rows["sex"])


def _unmarried_spouse(rows):
    is_spouse = rows["relationship"].isin(["Husband", "Wife"])
    return is_spouse & ~rows["marital-status"].isin(_WITH_SPOUSE)


def _work(rows):
    return rows["workclass"].isin(["?", "Never-worked"]) != (rows["occupation"] == "?")


def _style(rows):
    expected = rows["MS SubClass"].map(_STYLES)
    return expected.notna() & (expected != rows["House Style"])


def _era(rows):
    kind, is_new = rows["MS SubClass"], rows["Year Built"] >= 1946
    return (kind.isin(_SINCE_1946) & ~is_new) | (kind.isin(_BEFORE_1946) & is_new)


def _basement_baths(rows):
    return (rows["Total Bsmt SF"] == 0) & (rows["Bsmt Full Bath"] + rows["Bsmt Half Bath"] > 0)


def _after_sale(rows):
    years = rows[["Year Built", "Year Remod/Add", "Garage Yr Blt"]]
    return years.max(axis=1) > rows["Yr Sold"]


# Codes with their names, shared absences, totals, and values that exclude each other.
PATTERNS = {
    "Adult": {
        "`education-num` is the code of `education`": _schooling,
        "A husband is male, and a wife female": _sex_of_spouse,
        "A husband or wife is married": _unmarried_spouse,
        "No class of work, no occupation": _work,
        "A capital gain or a loss, not both": lambda rows: (
            (rows["capital-gain"] > 0) & (rows["capital-loss"] > 0)
        ),
    },
    "Ames": {
        "No garage, in 7 columns": _absent_together(
            *(f"Garage {own}" for own in ("Type", "Yr Blt", "Finish", "Cars", "Area")),
            *("Garage Qual", "Garage Cond"),
        ),
        "No basement, in 6 columns": _absent_together(
            *("Bsmt Qual", "Bsmt Cond", "Bsmt Exposure"),
            *("BsmtFin Type 1", "BsmtFin Type 2", "Total Bsmt SF"),
        ),
        "No basement, no bathroom in it": _basement_baths,
        "No fireplace": _absent_together("Fireplaces", "Fireplace Qu"),
        "No pool": _absent_together("Pool Area", "Pool QC"),
        "No veneer": _absent_together("Mas Vnr Type", "Mas Vnr Area"),
        "No other feature": _absent_together("Misc Feature", "Misc Val"),
        "The basement's areas add up": _total(
            "Total Bsmt SF", "BsmtFin SF 1", "BsmtFin SF 2", "Bsmt Unf SF"
        ),
        "The living areas add up": _total(
            "Gr Liv Area", "1st Flr SF", "2nd Flr SF", "Low Qual Fin SF"
        ),
        "The class of dwelling gives its storeys": _style,
        "The class of a duplex": lambda rows: (
            (rows["MS SubClass"] == 90) != (rows["Bldg Type"] == "Duplex")
        ),
        "One storey, no second floor": lambda rows: (
            (rows["House Style"] == "1Story") & (rows["2nd Flr SF"] > 0)
        ),
    },
}
# A number that is bounded by other columns.
BOUNDS = {
    "Adult": {},
    "Ames": {
        "Built before it is remodelled": lambda rows: rows["Year Built"] > rows["Year Remod/Add"],
        "Built and remodelled before it is sold": _after_sale,
        "The class of dwelling says if it is from before 1946": _era,
        "No more bedrooms and kitchens than rooms": lambda rows: (
            rows["Bedroom AbvGr"] + rows["Kitchen AbvGr"] > rows["TotRms AbvGrd"]
        ),
    },
}
