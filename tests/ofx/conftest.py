import pytest

from driver import PROFILES, Host, build_host


@pytest.fixture(scope="session")
def program(tmp_path_factory):
    return build_host(tmp_path_factory.mktemp("host"))


@pytest.fixture(scope="session")
def hosts(program):
    """Gives one running host for each profile, since an engine takes a moment to start."""
    running = {}
    yield lambda name: running.get(name) or running.setdefault(name, Host(program, PROFILES[name]))
    for host in running.values():
        host.__exit__()


@pytest.fixture
def node(hosts):
    return hosts("natron").new_node()
