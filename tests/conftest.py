import pytest

from tests.harness import WARD, run


def pytest_addoption(parser):
    parser.addoption("--seeds", type=int, default=0, help="run each property test on this many seeds")


def pytest_generate_tests(metafunc):
    if marker := metafunc.definition.get_closest_marker("seeds"):
        metafunc.parametrize("seed", range(metafunc.config.getoption("--seeds") or marker.args[0]))


@pytest.fixture(scope="session")
def ward_dataset(tmp_path_factory):
    folder = tmp_path_factory.mktemp("dataset")
    run("data", WARD, "--out", folder, "--states", 1200, "--jobs", 1)
    return folder


@pytest.fixture(scope="session")
def ward_estimators(ward_dataset, tmp_path_factory):
    folder = tmp_path_factory.mktemp("estimators")
    run("train", ward_dataset, "--out", folder, "--epochs", 10, "--jobs", 1)
    return folder
