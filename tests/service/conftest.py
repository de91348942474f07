import pytest

from examples.local_service import local_service
from tests.support import client_of


@pytest.fixture(scope="package")
def service():
    """Of both starters."""
    with local_service() as running:
        yield running


@pytest.fixture
def client(service):
    with client_of(service) as connected:
        yield connected
