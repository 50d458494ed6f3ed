import pytest

from twinshutter.cli.main import run
from twinshutter.render.settings import Settings


@pytest.fixture(params=vars(Settings)["quality"].kind.choices)
def quality(request):
    return request.param


@pytest.fixture
def twinshutter(capfd):
    """Runs a command line in this process, and returns its exit code, output and lines of standard error."""

    def command(*arguments):
        code = run([str(argument) for argument in arguments])
        captured = capfd.readouterr()
        return code, captured.out, captured.err.splitlines()

    return command
