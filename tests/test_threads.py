"""BLAS has one thread in Limette's own work, and the user's number everywhere else."""

import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import numpy as np
import pytest
from threadpoolctl import ThreadpoolController

import limette
from limette.engine import evidence
from limette.threads import one_blas_thread, user_blas_threads

DATA = np.random.default_rng(0).standard_normal((100, 3))


@pytest.fixture
def threads():
    """Sets three threads, and gives a function that reads the numbers in force."""
    blas = ThreadpoolController().select(threading_layer="pthreads")
    if not blas.lib_controllers:
        pytest.skip("No BLAS here has threads of its own.")
    # From a thread that then ends: threadpoolctl lets no second thread change a live one's limit.
    with ThreadPoolExecutor(1) as executor:
        limiter = executor.submit(blas.limit, limits=3).result()
    yield lambda: {library.num_threads for library in blas.lib_controllers}
    with ThreadPoolExecutor(1) as executor:
        executor.submit(limiter.restore_original_limits).result()


@contextmanager
def in_another_thread(context):
    entered, leave = threading.Event(), threading.Event()

    def stay():
        with context():
            entered.set()
            leave.wait()

    thread = threading.Thread(target=stay)
    thread.start()
    entered.wait()
    try:
        yield
    finally:
        leave.set()
        thread.join()


def test_the_limit_nests_and_is_undone_by_an_error(threads):
    with one_blas_thread():
        with one_blas_thread():
            assert threads() == {1}
        assert threads() == {1}
    with pytest.raises(ZeroDivisionError), one_blas_thread():
        raise ZeroDivisionError
    assert threads() == {3}


def test_threads_may_leave_in_any_order(threads):
    first = in_another_thread(one_blas_thread)
    first.__enter__()
    with one_blas_thread():
        first.__exit__(None, None, None)
    assert threads() == {3}


def test_a_model_call_in_any_thread_has_no_limit(threads):
    with one_blas_thread():
        with user_blas_threads():
            assert threads() == {3}
        assert threads() == {1}
    with in_another_thread(user_blas_threads), one_blas_thread():
        assert threads() == {3}


def test_a_model_call_waits_for_another_threads_limit_to_end(threads):
    def call_model():
        calling.set()
        with user_blas_threads():
            return threads()

    calling = threading.Event()
    with ThreadPoolExecutor(1) as executor:
        with one_blas_thread():
            seen = executor.submit(call_model)
            calling.wait()
        assert seen.result() == {3}


def test_fits_have_one_thread_and_the_model_has_all(threads, monkeypatch):
    in_model, in_fit, fit_surrogate = set(), [], evidence.fit_surrogate

    def model(rows):
        in_model.update(threads())
        return np.sin(rows)

    def spy(*arguments, **options):
        in_fit.append(threads())
        return fit_surrogate(*arguments, **options)

    monkeypatch.setattr(evidence, "fit_surrogate", spy)
    explainer = limette.TabularExplainer(model, DATA, task="regression")
    explainer.explain(DATA[0], num_samples=200).for_target(1)
    explainer.explain_many(DATA[:2], num_samples=200)
    assert in_fit == [{1}] * 4
    with ThreadPoolExecutor(3) as executor:
        explainer.explain_many(DATA[:30], num_samples=200, executor=executor)
    assert in_model == threads() == {3}


def test_a_blas_that_is_loaded_later_is_limited_too(threads):
    script = """
from limette.threads import one_blas_thread
from threadpoolctl import ThreadpoolController
with one_blas_thread():
    pass
import scipy.linalg
blas = ThreadpoolController().select(threading_layer="pthreads")
with blas.limit(limits=3), one_blas_thread():
    assert {library.num_threads for library in blas.lib_controllers} == {1}
"""
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0
