"""aeon's estimators and sequence networks, and scans as tensors."""

import numpy as np
import pandas as pd
import pytest
import torch
from sklearn.linear_model import LogisticRegression

import limette
from tests.engine.subjects import by_feature

pytestmark = pytest.mark.slow


def test_an_aeon_classifier_gets_channels_first_whatever_is_given():
    from aeon.classification.compose import ClassifierPipeline
    from aeon.transformations.collection import Tabularizer

    data = np.random.default_rng(0).normal(size=(200, 5, 4))  # More channels than steps.
    labels = np.where(data[:, 3, 2] > 0, "high", "low")
    model = ClassifierPipeline(Tabularizer(), LogisticRegression()).fit(data, labels)
    explainer = limette.SeriesExplainer(model, by="both", fill=0)
    series = data[np.abs(data[:, 3, 2]).argmax()]
    exp, of_frame = explainer.explain(series), explainer.explain(pd.DataFrame(series.T))
    assert exp.target == model.predict(series[None])[0]
    assert exp.prediction == pytest.approx(model.predict_proba(series[None]).max())
    assert exp.attributions[0].description == "channel 3 (step 2)"
    assert of_frame.as_list() == exp.as_list()


def test_an_aeon_forecaster_is_asked_one_series_at_a_time():
    from aeon.forecasting import NaiveForecaster

    model = NaiveForecaster("seasonal_last", seasonal_period=4)
    exp = limette.SeriesExplainer(model, fill=0).explain(np.arange(1.0, 9))
    assert by_feature(exp) == pytest.approx([0, 0, 0, 0, 5, 0, 0, 0])


class Forecaster(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.memory, self.head = torch.nn.LSTM(2, 8, batch_first=True), torch.nn.Linear(8, 3)

    def forward(self, series):
        return self.head(self.memory(series)[0][:, -1])


def test_a_recurrent_network_is_explained_from_a_tensor_an_array_or_a_frame():
    torch.manual_seed(0)
    network, series = Forecaster(), torch.randn(20, 2)
    explainer = limette.SeriesExplainer(network, windows=5, kernel="shapley", fill=0)
    exp = explainer.explain(series, target="sum")
    with torch.no_grad():
        whole, empty = network(torch.stack([series, 0 * series])).sum(dim=1).tolist()
    assert (exp.prediction, exp.intercept) == pytest.approx((whole, empty), abs=1e-5)
    assert exp.attributions[0].spans == ((16, 20),)
    for given in (series.numpy(), pd.DataFrame(series.numpy())):
        assert by_feature(explainer.explain(given, target="sum")) == pytest.approx(
            by_feature(exp), abs=1e-5
        )


def test_a_3d_network_gets_scans_as_tensors():
    network = torch.nn.Sequential(torch.nn.Conv3d(1, 1, 6, bias=False), torch.nn.Flatten())
    scan, halves = torch.rand(1, 6, 6, 6), np.indices((6, 6, 6))[0] // 3
    exp = limette.ImageExplainer(network, segments=halves, fill=0).explain(scan)
    truth = (network[0].weight * scan).reshape(2, -1).sum(dim=1).tolist()
    assert by_feature(exp) == pytest.approx(truth, abs=1e-5)
