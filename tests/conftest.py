import os
from pathlib import Path

import pytest
from hypothesis import settings

os.environ["LSLAPICFG"] = str(Path(__file__).parent / "lsl_loopback.cfg")
for variable in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"):
    os.environ.setdefault(variable, "1")
settings.register_profile("quick", derandomize=True, deadline=None, max_examples=30, database=None)
settings.load_profile("quick")


@pytest.fixture(scope="session")
def data():
    """The folder of real data, which is not in the repository."""
    from tests.support import DATA, missing  # not before the thread limits are set

    if not DATA.is_dir():
        missing(f"The real data are not in {DATA}; set PARSEWAVE_DATA.")
    return DATA
