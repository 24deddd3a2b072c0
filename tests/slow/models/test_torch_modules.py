import pickle
import threading
from collections import namedtuple
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import polars as pl
import pytest
import scipy.sparse
import torch
from torch import nn

from limette import LimetteError, TabularExplainer, TextExplainer
from limette.models.adapt import adapt

pytestmark = pytest.mark.slow

X = np.random.default_rng(0).integers(0, 5, size=(200, 3))
VOCABULARY = {"good": 1, "bad": 2, "film": 3}


@pytest.fixture(autouse=True)
def _seed():
    torch.manual_seed(0)


class Hooked(nn.Module):
    def __init__(self, function):
        super().__init__()
        self.function = function

    def forward(self, inputs):
        return self.function(self, inputs)


def encode(texts):
    rows = [[VOCABULARY[word] for word in text.split()] for text in texts]
    return np.array([row + [0] * (4 - len(row)) for row in rows])


@pytest.mark.parametrize("dtype", [torch.float32, torch.float64, torch.bfloat16])
@pytest.mark.parametrize(
    "form",
    [
        np.asarray,
        np.asfortranarray,
        pl.DataFrame,
        scipy.sparse.csr_array,
        lambda rows: pd.DataFrame(rows).astype({0: "Int64", 1: "category"}),
    ],
)
def test_rows_arrive_in_the_modules_dtype(form, dtype):
    module = nn.Linear(3, 2).to(dtype)
    expected = module(torch.tensor(X, dtype=dtype)).double().detach()
    np.testing.assert_allclose(pickle.loads(pickle.dumps(adapt(module)))(form(X), 200), expected)


def test_a_trained_network_is_explained_by_its_own_slopes():
    module, rows = nn.Linear(3, 1), torch.tensor(X, dtype=torch.float32)
    optimizer = torch.optim.Adam(module.parameters(), 0.1)
    for _ in range(30):
        optimizer.zero_grad()
        nn.BCEWithLogitsLoss()(module(rows)[:, 0], (rows[:, 0] > rows[:, 1]).float()).backward()
        optimizer.step()
    explainer = TabularExplainer(module, X, activation="sigmoid")
    explanation = explainer.explain(X[0], target=1, link="logit")
    assert explanation.prediction == pytest.approx(module(rows[0]).sigmoid().item(), abs=1e-6)
    expected = module.weight.detach().numpy()[0] * (X[0] - X.mean(axis=0))
    weights = [item.weight for item in sorted(explanation.attributions, key=lambda a: a.features)]
    assert weights == pytest.approx(expected, abs=0.05 * abs(expected).max())


def test_an_exported_program_runs():
    module, rows = nn.Linear(3, 2), torch.tensor(X, dtype=torch.float32)
    program = torch.export.export(module, (rows,), dynamic_shapes=({0: torch.export.Dim.AUTO},))
    np.testing.assert_allclose(adapt(program.module())(X, 200), module(rows).detach())


def test_raw_scores_are_never_squashed_unasked():
    model = adapt(nn.Linear(3, 2))
    assert model.meaning(model(X, 200)).unit == "value"


def test_each_training_flag_is_put_back_even_after_an_error():
    module = nn.Sequential(nn.Linear(3, 3), nn.BatchNorm1d(3), nn.Dropout(), nn.Dropout().eval())
    model = adapt(module)
    np.testing.assert_array_equal(model(X, 200), model(X, 200))
    with pytest.raises(RuntimeError, match="shapes"):
        model(X[:, :2], 200)
    assert [part.training for part in module.modules()] == [True, True, True, True, False]
    assert module[1].num_batches_tracked == 0


def test_a_thread_that_finishes_leaves_the_others_in_evaluation_mode():
    first_inside, second_inside = threading.Event(), threading.Event()

    def forward(module, inputs):
        if len(inputs) == 1:
            first_inside.set()
            second_inside.wait(10)
        else:
            second_inside.set()
            first.result(10)
        return torch.full((len(inputs),), float(module.training or torch.is_grad_enabled()))

    module = Hooked(forward)
    with ThreadPoolExecutor(1) as pool:
        first = pool.submit(adapt(module), X[:1], 1)
        first_inside.wait(10)
        assert not adapt(module)(X, 200).any()
    assert module.training


@pytest.mark.parametrize("error", [torch.OutOfMemoryError(), RuntimeError("MPS out of memory")])
def test_the_batch_halves_until_it_fits(error):
    sizes = []

    def forward(_, inputs):
        sizes.append(len(inputs))
        if len(inputs) > room:
            raise error
        return inputs.squeeze()

    room = 3
    model = adapt(Hooked(forward))
    np.testing.assert_array_equal(model(X[:13], 13), X[:13])
    assert sizes == [13, 6, 3, 3, 3, 3, 1]
    room = 0
    with pytest.raises(type(error)):
        model(X[:13], 13)


def test_texts_reach_a_module_through_preprocess():
    module = nn.EmbeddingBag(4, 1, mode="sum", padding_idx=0)
    explanation = TextExplainer(module, preprocess=encode).explain("good bad film")
    expected = {word: module.weight[index].item() for word, index in VOCABULARY.items()}
    assert dict(explanation.as_list()) == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize("batch_size", [None, 1])
def test_arguments_need_not_have_a_row_for_each_text(batch_size):
    def flat(texts):
        rows = [[VOCABULARY[word] for word in text.split()] for text in texts]
        offsets = np.cumsum([0, *map(len, rows[:-1])])
        return torch.tensor([id_ for row in rows for id_ in row]).long(), torch.tensor(offsets)

    module = nn.EmbeddingBag(4, 1, mode="sum")
    explanation = TextExplainer(module, preprocess=flat, batch_size=batch_size).explain("good bad")
    expected = {word: module.weight[VOCABULARY[word]].item() for word in ("good", "bad")}
    assert dict(explanation.as_list()) == pytest.approx(expected, abs=1e-6)


def test_integer_tensors_from_preprocess_stay_integers():
    module = Hooked(lambda _, ids: nn.functional.one_hot(ids, 4)[..., 1].sum(dim=1))
    explainer = TextExplainer(module, preprocess=lambda texts: torch.tensor(encode(texts)))
    assert dict(explainer.explain("good bad").as_list()) == pytest.approx({"good": 1, "bad": 0})


def test_a_module_without_weights_of_its_own_gets_default_floats():
    inner = nn.Linear(3, 2)
    module = Hooked(
        lambda _, rows: inner(rows)
    )  # As a frozen or quantised one does, it hides them.
    expected = inner(torch.tensor(X / 2).float()).detach()
    np.testing.assert_allclose(adapt(module)(X / 2, 200), expected)


def test_rows_that_were_overwritten_are_not_sent_again():
    def forward(_, rows):
        rows += 1
        if len(rows) > 50:
            raise torch.OutOfMemoryError
        return rows

    np.testing.assert_array_equal(adapt(Hooked(forward))(X.astype("float32"), 200), X + 1)


def test_a_module_may_read_texts_itself():
    module = Hooked(lambda _, texts: torch.tensor([float(len(text)) for text in texts]))
    assert dict(TextExplainer(module).explain("a bcd").as_list()) == pytest.approx(
        {"a": 1, "bcd": 3}
    )


@pytest.mark.parametrize(
    ("module", "inputs", "message"),
    [
        (nn.Embedding(4, 1), ["good"], "preprocess="),
        (nn.Linear(1, 1), pd.DataFrame({"town": ["Ayr"]}), "column 'town' holds 'Ayr'"),
        (nn.Linear(1, 1), pd.DataFrame({"day": pd.to_datetime(["2020-01-01"])}), "column 'day'"),
        (Hooked(lambda _, x: {"a": x, "b": x}), X[:1], "dict, not one tensor"),
    ],
)
def test_what_a_module_cannot_take_or_give_is_named(module, inputs, message):
    with pytest.raises(LimetteError, match=message):
        adapt(module)(inputs, 1)


def test_a_tensor_serves_as_the_data_and_as_the_rows():
    module, tensor = nn.Linear(3, 1), torch.tensor(X, dtype=torch.float32, requires_grad=True)
    expected = TabularExplainer(module, X.astype(np.float32)).explain(X[0]).as_list()
    explainer = TabularExplainer(module, tensor)
    assert explainer.explain(tensor[0]).as_list() == expected
    assert explainer.explain(tensor[:1]).as_list() == expected
    assert dict(explainer.explain_many(tensor[:2])[0].as_list()) == pytest.approx(dict(expected))


def test_training_goes_on_after_a_module_made_its_layers_and_caches():
    def scale(module, rows):
        if not hasattr(module, "cached"):
            module.cached = torch.arange(rows.shape[1]) + 1.0
        return rows * module.cached

    module = nn.Sequential(nn.LazyLinear(4), nn.LazyBatchNorm1d(), Hooked(scale), nn.LazyLinear(1))
    TabularExplainer(module, X).explain(X[0], num_samples=32)
    assert all(part.training for part in module.modules())
    assert all(weight.grad is None for weight in module.parameters())
    assert module[1].num_batches_tracked == 0
    before = module[0].weight.clone()
    module(torch.tensor(X).float()).square().sum().backward()
    torch.optim.SGD(module.parameters(), 0.1).step()
    assert not torch.equal(module[0].weight, before)


@pytest.mark.parametrize(
    "pack",
    [
        lambda logits, rows: (logits, rows),
        lambda logits, rows: [logits, None, [rows]],
        lambda logits, rows: (logits.sum(), logits),
        lambda logits, rows: namedtuple("Answer", "features logits")(rows, logits),
        lambda logits, _: {"out": logits},
    ],
)
def test_the_logits_are_found_among_other_outputs(pack):
    module = Hooked(lambda _, rows: pack(2 * rows[:, :2], rows))
    np.testing.assert_array_equal(adapt(module)(X, 200), 2 * X[:, :2])


def test_steps_keep_their_own_softmax_when_the_batch_is_split():
    def forward(_, rows):
        if len(rows) > 3:
            raise torch.OutOfMemoryError
        return torch.stack([rows, -rows], dim=1).squeeze()

    expected = torch.tensor(np.stack([X, -X], axis=1)).double().softmax(-1).flatten(1)
    model = adapt(Hooked(forward), activation="softmax")
    np.testing.assert_allclose(model(X[:13], 13), expected[:13])


def test_a_bfloat16_tensor_serves_as_the_data():
    module, rows = nn.Linear(3, 1).bfloat16(), torch.tensor(X).bfloat16()
    assert TabularExplainer(module, rows).explain(rows[0]).prediction == module(rows[:1]).item()


@pytest.mark.filterwarnings("ignore")
def test_a_module_in_quantisation_aware_training_learns_nothing():
    module = nn.Sequential(torch.ao.quantization.FakeQuantize(), nn.Linear(3, 1))
    module(torch.tensor([[0.0, 1, 2]]))
    before = {name: value.clone() for name, value in module.state_dict().items()}
    TabularExplainer(module, X * 1.0).explain(X[0], num_samples=100)
    torch.testing.assert_close(dict(module.state_dict()), before, rtol=0, atol=0)
