"""An evaluation's scores, and their means by clip and by class of motion, as a table or JSON."""

import json
from collections.abc import Iterable
from dataclasses import asdict, dataclass

from twinshutter.evaluation.metrics import Scores, mean_scores
from twinshutter.evaluation.nonuniformity import CLASSES, class_of
from twinshutter.evaluation.protocol import Protocol
from twinshutter.render.settings import ENGINE, TABLE, Settings

FORMAT, VERSION = "twinshutter-evaluation", 1


@dataclass(frozen=True)
class Scored:
    """One in-between frame."""

    clip: str
    frame: int  # the clip frame that is its truth
    nonuniformity: float | None
    scores: dict[str, Scores]  # by method


@dataclass(frozen=True)
class Summary:
    frames: int
    scores: dict[str, Scores]  # means by method; empty without frames


@dataclass(frozen=True)
class Report:
    protocol: Protocol
    settings: Settings
    methods: list[str]
    clips: list[str]
    frames: list[Scored]

    @property
    def overall(self) -> Summary:
        return self._summary(self.frames)

    @property
    def by_clip(self) -> dict[str, Summary]:
        return {clip: self._summary(frame for frame in self.frames if frame.clip == clip) for clip in self.clips}

    @property
    def by_class(self) -> dict[str, Summary]:
        return {name: self._summary(f for f in self.frames if class_of(f.nonuniformity) == name) for name in CLASSES}

    def to_json(self) -> str:
        recorded = [setting.name for setting in TABLE if setting.group == ENGINE or setting.name == "colorspace"]
        document = {
            "format": FORMAT,
            "version": VERSION,
            "protocol": asdict(self.protocol),
            "settings": {name: getattr(self.settings, name) for name in recorded},
            "overall": asdict(self.overall),
            "clips": {name: asdict(summary) for name, summary in self.by_clip.items()},
            "classes": {name: asdict(summary) for name, summary in self.by_class.items()},
            "frames": [{**asdict(frame), "class": class_of(frame.nonuniformity)} for frame in self.frames],
        }
        return json.dumps(document, indent=2, default=str) + "\n"

    def to_table(self) -> str:
        motion = {f"{name} motion": summary for name, summary in self.by_class.items()}
        groups = self.by_clip, motion, {"all": self.overall}
        width = max(len(label) for group in groups for label in group)
        names = max(map(len, self.methods))
        lines = [f"{'':{width}}{'frames':>8}  {'':{names}}{'PSNR':>9}{'SSIM':>8}{'HDR PSNR':>10}"]
        for group in groups:
            for label, summary in group.items():
                rows = [
                    f"  {method:{names}}{each.psnr:9.2f}{each.ssim:8.4f}{each.hdr_psnr:10.2f}"
                    for method, each in summary.scores.items()
                ]
                lines.append(f"{label:{width}}{summary.frames:8}" + f"\n{'':{width + 8}}".join(rows))
            lines.append("")
        return "\n".join(lines)

    def _summary(self, frames: Iterable[Scored]) -> Summary:
        chosen = list(frames)
        means = {method: mean_scores([frame.scores[method] for frame in chosen]) for method in self.methods if chosen}
        return Summary(len(chosen), means)
