import pytest

from twinshutter.backends.opencl import find_devices
from twinshutter.cli.main import run
from twinshutter.render.device import find_device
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


@pytest.fixture
def opencl():
    if not find_devices(gpus_only=False):
        pytest.skip("needs an OpenCL driver, such as PoCL")
    return find_device("opencl", with_networks=False).kernels
