import pandas as pd
import pyarrow as pa
import pytest

from limette import TabularExplainer

TOWNS = ["Ayr", "Ely", None, "Ely"] * 5
VIEWS = pa.array(TOWNS, pa.string_view())
CODED = pa.DictionaryArray.from_arrays(pa.array([0, 1, None, 1] * 5), VIEWS[:2])


@pytest.mark.parametrize("column", [VIEWS, CODED])
def test_a_pandas_column_of_string_views_reaches_the_model_as_it_is(column):
    data = pd.DataFrame({"town": pd.arrays.ArrowExtensionArray(column), "x": range(20)})

    def model(rows):
        assert (rows.dtypes == data.dtypes).all()
        return [float(town == "Ayr") for town in pa.array(rows["town"]).to_pylist()]

    explainer = TabularExplainer(model, data)
    for exp in (
        explainer.explain({"town": "Ayr", "x": 0}),
        explainer.explain(data.iloc[0]),
        explainer.explain_many(data[:2])[0],
    ):
        assert exp.attributions[0].name == "town"
        assert exp.attributions[0].weight == pytest.approx(0.75, abs=0.03)
