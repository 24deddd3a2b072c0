import gc
import os
import signal
from pathlib import Path

import pytest
from hypothesis import settings

os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
os.environ.setdefault("KERAS_BACKEND", "torch")
os.environ.setdefault("MPLBACKEND", "Agg")
# A shell starts a background job with Ctrl-C ignored, and some tests press it.
signal.signal(signal.SIGINT, signal.default_int_handler)
# With so many libraries loaded, collecting garbage at the usual pace takes a sixth of the time.
gc.set_threshold(50_000)

settings.register_profile("seeded", derandomize=True, max_examples=30, deadline=None, database=None)
settings.load_profile("seeded")


def pytest_collection_finish():
    gc.freeze()  # The modules and tests last to the end, so no collection need visit them.


@pytest.fixture(scope="session")
def data_dir():
    """The folder of real data sets. Tests that ask for it skip where it is absent."""
    default = Path(__file__).parents[2] / "shared" / "data"
    folder = Path(os.environ.get("LIMETTE_DATA", default))
    if not folder.is_dir():
        pytest.skip("needs the real data sets: set LIMETTE_DATA to their folder")
    return folder
