"""Batches from a sliding window of examples. A step's batch depends only on the seed and the step."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor

from twinshutter.training.lesson import Batch, Lesson

_FIRST_SCENES = 100
_TRAINING, _VALIDATION, _CROPS = range(3)  # streams of random numbers


class Pool:
    def __init__(self, lesson: Lesson, seed: int) -> None:
        self._lesson, self._seed = lesson, seed
        self._scenes: dict[int, list[Batch]] = {}

    def batch(self, step: int) -> Batch:
        end = _FIRST_SCENES + int(step / self._lesson.steps_per_scene)
        window = range(max(end - self._lesson.window, 0), end)
        self._scenes.pop(window.start - 1, None)
        rng = np.random.default_rng([self._seed, _CROPS, step])
        examples = []
        for index in rng.integers(window.start, window.stop, self._lesson.batch).tolist():
            if index not in self._scenes:
                self._scenes[index] = self._examples([self._seed, _TRAINING, index])
            examples.append(self._scenes[index][rng.integers(len(self._scenes[index]))])
        return _stacked([self._cropped(example, self._lesson.crop, rng) for example in examples])

    def validation(self, scenes: int) -> list[Batch]:
        """Whole examples that no training step sees, and that are the same for every seed."""
        examples = (example for index in range(scenes) for example in self._examples([0, _VALIDATION, index]))
        return [_stacked([self._cropped(example, len(example["features"]) // 8 * 8)]) for example in examples]

    def _examples(self, seed: Sequence[int]) -> list[Batch]:
        examples = self._lesson.examples(np.random.default_rng(seed))
        return [{name: _compact(torch.from_numpy(array), name) for name, array in e.items()} for e in examples]

    def _cropped(self, example: Batch, size: int, rng: np.random.Generator | None = None) -> Batch:
        height, width = example["features"].shape[:2]
        top, left = (0, 0) if rng is None else rng.integers((height - size + 1, width - size + 1)).tolist()
        crops = {"corner": torch.tensor([[[left, top]]])}
        for name, values in example.items():
            scale = len(values) // height
            part = slice(top * scale, (top + size) * scale), slice(left * scale, (left + size) * scale)
            crops[name] = values if name in self._lesson.uncropped else values[part]
        return crops


def _compact(values: Tensor, name: str) -> Tensor:
    return values.to(torch.bfloat16 if name == "features" else torch.float32).nan_to_num_()


def _stacked(examples: list[Batch]) -> Batch:
    return {name: torch.stack([e[name] for e in examples]).float().permute(0, 3, 1, 2) for name in examples[0]}
