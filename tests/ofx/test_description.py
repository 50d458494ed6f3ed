import json
import re
from pathlib import Path

import numpy as np
import pytest

from takes import plates
from twinshutter.hosts.parameters import PARAMETERS

# What hosts have stored since version 1 of the plug-in. It may only grow.
STORED = json.loads((Path(__file__).parent / "stored_parameters.json").read_text())


def test_what_hosts_have_stored_keeps_its_meaning(node):
    for name, (kind, default, *choices) in STORED.items():
        described = node.parameters[name]
        assert described["type"] == [f"OfxParamType{kind}"]
        assert "".join(described.get("OfxParamPropDefault", [])) == default
        assert described.get("OfxParamPropChoiceOption", [])[: len(choices)] == choices
    assert STORED.keys() == PARAMETERS.keys(), "add the new parameters to stored_parameters.json"


def test_parameters_suit_every_host(node):
    described = [node.parameters[name] for name in PARAMETERS]
    labels = [row["OfxPropLabel"][0] for row in described]
    assert len({label[:12] for label in labels}) == len(labels)
    assert not re.search("[<&]", "".join(labels))
    for row in described:
        assert node.parameters[row["OfxParamPropParent"][0]]["type"] == ["OfxParamTypeGroup"]
        assert row["OfxParamPropHint"][0]
        assert "--" not in row["OfxParamPropHint"][0]
        if row["type"][0] in ("OfxParamTypeDouble", "OfxParamTypeInteger"):
            least, low, high, most = (
                float(row[f"OfxParamProp{end}"][0]) for end in ("Min", "DisplayMin", "DisplayMax", "Max")
            )
            assert least <= low < high <= most
    animated = {name for name in PARAMETERS if node.parameters[name].get("OfxParamPropAnimates") == ["1"]}
    assert animated == {"speed_curve", "input_speed_curve", "frame_curve"}


def test_each_context_has_what_the_specification_allows(hosts):
    general, filtering, retimer = (hosts("natron").new_node(context) for context in ("General", "Filter", "Retimer"))
    assert general.clips.keys() == {"Output", "Source", "Long", "Matte", "Motion"}
    assert filtering.clips.keys() == retimer.clips.keys() == {"Output", "Source"}
    assert retimer.parameters["SourceTime"] == {"type": ["OfxParamTypeDouble"]}
    assert "speed_curve" not in retimer.parameters
    depths = [node.host.command("preferences", node.name).texts["preference"][1] for node in (general, retimer)]
    assert [line.split("\t")[1] for line in depths] == ["OfxBitDepthFloat", "unchanged"]


@pytest.mark.parametrize(
    ("values", "is_identity"),
    [
        ({"layout": "none"}, True),
        ({}, False),
        ({"layout": "none", "shutter": 90}, False),
        ({"layout": "none", "colorspace": "srgb"}, False),
        ({"layout": "none", "show": "vectors"}, False),
        ({"layout": "none", "speed_curve": 2}, False),
    ],
)
def test_identity_is_claimed_only_for_the_frame_itself(node, values, is_identity):
    reply = node.connect(plates("plain")).set(**{"speed_curve": 1, **values}).render(3)
    assert reply.texts["identity"] == ["3"] * is_identity
    assert np.array_equal(reply.picture, plates("plain")[2]) == (is_identity or not values)
