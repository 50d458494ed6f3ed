"""Trains one network: seeded, resumable, and bounded by steps or time."""

import json
import time
from collections.abc import Callable
from dataclasses import asdict, dataclass, field
from pathlib import Path

import torch
from torch import Tensor

from twinshutter.errors import InputError, UsageError
from twinshutter.io.atomic import atomic_write
from twinshutter.models.storage import read_arrays, weights_path
from twinshutter.models.torch_model import load_network, new_network, serialised_tensors
from twinshutter.training.curves import write_curves
from twinshutter.training.lesson import Batch, Lesson
from twinshutter.training.optimiser import Optimiser
from twinshutter.training.pool import Pool

_RATE, _TUNING_RATE = 2e-3, 4e-4
_WARM_UP = 100  # steps
_DECAY = 0.6  # the last share of a run, over which the rate falls to 0
_CHECKPOINT_SECONDS = 90


@dataclass(frozen=True, kw_only=True)
class Plan:
    """A run ends at `steps` or `minutes`, whichever comes first. Both count what earlier starts have done."""

    steps: int | None = None
    minutes: float | None = None
    seed: int = 0
    rate: float | None = None  # at its peak; by default, to suit `from_scratch`
    from_scratch: bool = False  # otherwise from the weights in the folder, else the shipped ones
    device: str = "cpu"
    validation_scenes: int = 32

    def __post_init__(self) -> None:
        if not self.steps and not self.minutes:
            raise UsageError("Training needs an end. Pass --steps or --minutes.")


@dataclass
class Record:
    seed: int
    step: int = 0
    seconds: float = 0.0
    curve: list[dict[str, float]] = field(default_factory=list)  # step, minutes, then the validation losses


class Training:
    def __init__(self, name: str, lesson: Lesson, folder: Path, plan: Plan) -> None:
        self._name, self._lesson, self._folder, self._plan = name, lesson, folder, plan
        self._checkpoint = folder / f"{name}.checkpoint"
        torch.manual_seed(plan.seed)
        self.network = (new_network(name) if plan.from_scratch else load_network(name, folder)).to(plan.device)
        self._optimiser = Optimiser(self.network)
        self.record = self._resume() if self._checkpoint.exists() else Record(plan.seed)
        self._pool = Pool(lesson, plan.seed)

    @property
    def progress(self) -> float:
        """From 0 to 1."""
        plan, record = self._plan, self.record
        by_steps = record.step / plan.steps if plan.steps else 0
        return min(max(by_steps, record.seconds / 60 / plan.minutes if plan.minutes else 0), 1)

    def run(self, report: Callable[[dict[str, float]], object] = lambda point: None) -> None:
        """Reports each point of the curve, and saves at each. An interrupted run resumes from the last."""
        if self.progress == 1:
            return
        validation = self._pool.validation(self._plan.validation_scenes)
        if not self.record.curve:
            report(self._validate(validation))
        while self.progress < 1:
            due = self.record.seconds + _CHECKPOINT_SECONDS
            while self.progress < 1 and self.record.seconds < due:
                self._step()
            point = self._validate(validation)
            self._save()
            report(point)

    def _step(self) -> None:
        started = time.monotonic()
        losses = self._losses(self._pool.batch(self.record.step))
        torch.autograd.backward(list(losses.values()))
        schedule = min((self.record.step + 1) / _WARM_UP, (1 - self.progress) / _DECAY, 1)
        self._optimiser.step((self._plan.rate or (_RATE if self._plan.from_scratch else _TUNING_RATE)) * schedule)
        self.record.step += 1
        self.record.seconds += time.monotonic() - started

    def _losses(self, batch: Batch) -> dict[str, Tensor]:
        return self._lesson.losses(self.network, {name: value.to(self._plan.device) for name, value in batch.items()})

    def _validate(self, batches: list[Batch]) -> dict[str, float]:
        with torch.no_grad():
            results = [self._losses(batch) for batch in batches]
        means = {term: sum(float(result[term]) for result in results) / len(results) for term in results[0]}
        self.record.curve.append({"step": self.record.step, "minutes": self.record.seconds / 60, **means})
        return self.record.curve[-1]

    def _save(self) -> None:
        weights = self.network.state_dict()
        checkpoint = serialised_tensors(
            {**weights, **self._optimiser.state}, {"record": json.dumps(asdict(self.record))}
        )
        halves = serialised_tensors(
            {key: tensor.half() for key, tensor in weights.items()}, {"steps": str(self.record.step)}
        )
        for path, content in ((weights_path(self._folder, self._name), halves), (self._checkpoint, checkpoint)):
            with atomic_write(path) as partial:
                partial.write_bytes(content)
        write_curves(self._folder / self._name, self.record.curve)

    def _resume(self) -> Record:
        tensors, metadata = read_arrays(self._checkpoint)
        state = {key: tensors.pop(key) for key in self._optimiser.state if key in tensors}
        self.network.restore(tensors, self._checkpoint)
        for key, value in state.items():
            self._optimiser.state[key].copy_(torch.from_numpy(value))
        if "record" not in metadata:
            raise InputError(f"{self._checkpoint} holds weights, but no run. Restore it, or name another folder.")
        record = Record(**json.loads(metadata["record"]))
        if record.seed != self._plan.seed:
            raise UsageError(f"{self._checkpoint} has --seed {record.seed}. Pass that, or name another folder.")
        return record
