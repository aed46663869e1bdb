"""Each module gets an explorer of its own, on an empty workspace."""

import pytest

from tests.support.screens import explorer


@pytest.fixture(scope="module")
def workspace(tmp_path_factory):
    return tmp_path_factory.mktemp("workspace")


@pytest.fixture(scope="module")
def server(workspace):
    with explorer("--workspace", workspace) as process:
        yield process
