"""Every run has a workspace of its own, and draws the same random examples."""

import os
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

import themeatlas

# No deadline: the first call of a kernel compiles it.
settings.register_profile(
    "quick",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=60,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("quick")


def pytest_collection_modifyitems(items):
    """The slowest files go first, or one process would end by running them alone."""
    slowest = ("test_walks.py", "test_advanced_models.py", "test_markup.py", "test_live.py")
    items.sort(key=lambda item: (*slowest, item.path.name).index(item.path.name))


@pytest.fixture(scope="session", autouse=True)
def workspace(tmp_path_factory):
    home = tmp_path_factory.mktemp("workspace")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("THEMEATLAS_HOME", str(home))
        yield home


@pytest.fixture(autouse=True)
def no_projects(workspace):
    """Tests share the cache, for speed, but none resumes the project of another."""
    yield
    (workspace / "workspace.sqlite").unlink(missing_ok=True)


@pytest.fixture(scope="session")
def real_data():
    """The folder of real posts, which may not be shared and so is not in the repository."""
    folder = os.environ.get("THEMEATLAS_TEST_DATA")
    if not folder:
        pytest.skip("THEMEATLAS_TEST_DATA does not name the folder of real posts")
    return Path(folder)


@pytest.fixture
def load(tmp_path):
    """Load a file with this content, given as text or bytes."""

    def load(content, **options):
        path = tmp_path / "posts.csv"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return themeatlas.load(path, **options)

    return load
