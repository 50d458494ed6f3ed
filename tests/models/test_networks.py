import shutil

import numpy as np
import pytest
import torch

from footage import interleaved, square_at
from twinshutter import InputError, Retimer, Settings, UsageError
from twinshutter.backends import cpu
from twinshutter.models import running
from twinshutter.models.catalogue import ARCHITECTURES
from twinshutter.models.kernel_model import KernelModel
from twinshutter.models.network import run_on_planes
from twinshutter.models.presets import NAMES
from twinshutter.models.running import TiledNetwork
from twinshutter.models.storage import SHIPPED, read_arrays, weights_path
from twinshutter.models.torch_model import load_network, new_network, on_device, serialised_tensors
from twinshutter.render.pipeline import Pipeline
from twinshutter.render.sources import Sources
from twinshutter.sensor.model import Layout, Plate, Sensor, exposures_by_time

PLATES = [interleaved(square_at(time)) for time in (0, 1, 2.5, 3)]


def between(**settings):
    return Retimer(PLATES, Settings(plate_shutter=180, **settings)).frame_at(2.5).pixels


def test_the_shipped_weights_fit_in_12_megabytes():
    assert sum(weights_path(SHIPPED, name).stat().st_size for name in NAMES) < 12e6


def whole_and_features(name):
    network = load_network(name)
    features = np.random.default_rng(0).normal(0, 0.5, (ARCHITECTURES[name].inputs, 104, 120)).astype(np.float32)
    with torch.inference_mode():
        whole = network(torch.from_numpy(features)[None])[0].numpy()
    assert whole.std() > 0.01
    return whole, features


@pytest.mark.parametrize("level", range(cpu.LEVEL + 1))
@pytest.mark.parametrize("name", NAMES)
def test_our_kernel_in_tiles_gives_what_torch_gives_whole(name, level, monkeypatch):
    whole, features = whole_and_features(name)
    monkeypatch.setattr(cpu, "LEVEL", level)
    model = KernelModel(ARCHITECTURES[name], read_arrays(weights_path(SHIPPED, name))[0])
    tiled, untiled = (
        run_on_planes(TiledNetwork(ARCHITECTURES[name], model, tile), features, len(whole))
        for tile in ((40, 48), (999, 999))
    )
    np.testing.assert_array_equal(tiled, untiled)
    np.testing.assert_allclose(tiled, whole, atol=(2e-2 if level == 2 else 2e-4) * np.abs(whole).max())  # bfloat16


def test_a_device_that_runs_out_of_memory_gets_smaller_tiles():
    whole, features = whole_and_features("make_hdr")
    model, sizes = load_network("make_hdr"), []

    def refuse_large(_, inputs):
        sizes.append(inputs[0].shape[2] * inputs[0].shape[3])
        if sizes[-1] > 6000:
            raise torch.OutOfMemoryError

    model.register_forward_pre_hook(refuse_large)
    network = TiledNetwork(ARCHITECTURES["make_hdr"], on_device(model, "cpu"), (999, 999))
    np.testing.assert_allclose(run_on_planes(network, features, len(whole)), whole, atol=4e-2 * np.abs(whole).max())
    assert sizes[0] > 6000


@pytest.mark.parametrize("name", NAMES)
def test_a_network_keeps_to_its_device(name):
    network = load_network(name).to("meta")
    assert network(torch.empty(1, network.architecture.inputs, 16, 24, device="meta")).shape[2:] == (16, 24)


def test_untrained_networks_change_nothing():
    sensor = Sensor(Layout("columns", phase=(1, 0)), *exposures_by_time(4, 180))
    untrained = {
        name: TiledNetwork(ARCHITECTURES[name], on_device(new_network(name), "cpu"), (99, 99)) for name in NAMES
    }
    physical, refined = (
        pipeline.between(pipeline.intervals[1], 0.5)
        for pipeline in (
            Pipeline(Sources(lambda n: Plate(PLATES[n]), range(4), sensor, nets)) for nets in ({}, untrained)
        )
    )
    np.testing.assert_allclose(refined, physical, atol=2e-3)


def test_threads_never_change_a_bit(monkeypatch):
    monkeypatch.setattr(running, "CPU_TILE", (16, 24))
    np.testing.assert_array_equal(between(quality="best", threads=1), between(quality="best", threads=3))


def test_the_precision_of_the_networks_hardly_shows(monkeypatch):
    fastest = between()
    monkeypatch.setattr(cpu, "LEVEL", 0)
    assert np.abs(between() - fastest).mean() < 3e-4


def test_a_folder_replaces_only_the_networks_that_it_holds(tmp_path):
    shutil.copy(weights_path(SHIPPED, "blend"), tmp_path)
    np.testing.assert_array_equal(between(weights=tmp_path), between())
    weights_path(tmp_path, "blend").write_bytes(serialised_tensors(new_network("blend").state_dict(), {}))
    assert (between(weights=tmp_path) != between()).any()


def spoilt_weights():
    return serialised_tensors({key: value * torch.nan for key, value in new_network("blend").state_dict().items()}, {})


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (lambda: b"\x80\x04not weights", "cannot be read"),
        (lambda: weights_path(SHIPPED, "blend").read_bytes()[:-9], "cannot be read"),
        (lambda: weights_path(SHIPPED, "make_hdr").read_bytes(), "another network"),
        (lambda: serialised_tensors({}, {"twinshutter_format": "99"}), "format"),
        (spoilt_weights, "not finite"),
    ],
)
def test_bad_weights_are_named(tmp_path, content, cause):
    weights_path(tmp_path, "blend").write_bytes(content())
    with pytest.raises(InputError, match=f"blend.safetensors .*{cause}"):
        between(weights=tmp_path)


def test_a_folder_without_weights_is_not_passed_over(tmp_path):
    with pytest.raises(InputError, match="not a folder of weights"):
        between(weights=tmp_path / "misspelt")


@pytest.mark.skipif(torch.cuda.is_available(), reason="needs a machine without CUDA")
def test_a_missing_device_is_an_error():
    with pytest.raises(UsageError, match="no cuda device"):
        between(device="cuda")
