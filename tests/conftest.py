import pytest

from twinshutter.render.settings import Settings


@pytest.fixture(params=vars(Settings)["quality"].kind.choices)
def quality(request):
    return request.param
