import early
import pytest

NINE = 9


@pytest.fixture(scope="session")
def rate():
    import traps

    return traps.in_fixture(3)
