"""Saves the job file of a Nuke node: python -m twinshutter.bridge.export, with the node on standard input as JSON."""

import json
import sys
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from twinshutter.bridge.files import open_files, sequence_of
from twinshutter.bridge.node import Node
from twinshutter.errors import explained
from twinshutter.hosts.parameters import SAMPLES_IN_A_FRAME, in_host_words
from twinshutter.render.job import Job
from twinshutter.render.retimer import Retimer, Supplied


def export(described: dict[str, Any]) -> None:
    """plugin_nuke/twinshutter_nuke/description.py says what `described` holds."""
    sampled_from = described["sampled_from"]

    def sample(name: str, frames: range) -> NDArray[np.float64]:
        places = np.arange(len(frames) * SAMPLES_IN_A_FRAME) + (frames.start - sampled_from) * SAMPLES_IN_A_FRAME
        return np.asarray(np.take(described["curves"][name], places, mode="clip"), np.float64)

    node, (first, last) = Node(described["values"], sample), described["frames"]
    untimed, plate = node.untimed, sequence_of(described["plate"])
    first_frame = open_files(plate, untimed.raw_size).frames[0] - described["offset"]
    frames = untimed.input_range or range(described["range"][0], described["range"][1] + 1)
    paths = {name: getattr(untimed, name) for name in ("long", "vectors")} | described["inputs"]
    settings = replace(
        node.settings(frames, first, last),
        first_frame=first_frame,
        input_range=frames,
        frames=range(first, last + 1),
        colorspace=untimed.colorspace or described["colorspace"],
        **{name: path and sequence_of(path) for name, path in paths.items()},
    )
    Job(Retimer(plate, settings, supplied=Supplied(node.survey(frames))), described["output"]).save(described["job"])


if __name__ == "__main__":
    try:
        export(json.load(sys.stdin.buffer))
    except Exception as error:
        print(json.dumps({"event": "error", "message": in_host_words(str(explained(error)))}))
        sys.exit(explained(error).exit_code)
