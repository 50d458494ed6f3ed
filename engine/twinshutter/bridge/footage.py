"""All that one request reads: the host's clips, and files."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import partial, reduce
from pathlib import Path

from twinshutter.bridge.clips import ClipSource
from twinshutter.bridge.files import FileSource, open_files, stamp
from twinshutter.bridge.host import Picture
from twinshutter.bridge.plan import SOURCE, Plan
from twinshutter.errors import InputError
from twinshutter.frame import Header, Window
from twinshutter.hosts.parameters import INPUTS
from twinshutter.io.source import Source
from twinshutter.render.retimer import Retimer, Supplied
from twinshutter.render.settings import Settings
from twinshutter.render.survey import Survey

Digests = dict[tuple[str, int], str]  # by the setting that the footage stands for, and the frame


@dataclass(frozen=True)
class Geometry:
    """Where a node's picture lies, in the host's pixels at one render scale."""

    scale: tuple[float, float]
    region: Window | None  # the source's; None without one
    format: Window | None  # where the node was told it

    @classmethod
    def of(cls, plan: Plan, numbers: Iterable[int], scale: tuple[float, float]) -> "Geometry":
        width, height = (round(side * factor) for side, factor in zip(plan.node.format, scale, strict=True))
        region = plan.host.region(SOURCE, numbers, scale) if plan.host.clip(SOURCE) else None
        return cls(scale, region, Window(0, -height, width, height) if width and height else None)

    def display_of(self, plate: Header) -> Window:
        """Where the display window of a plate's files lies. A host that resized the plate has fitted it in."""
        display, data = plate.display_window, plate.data_window
        width, height = (
            max(round(side * by), 1) for side, by in zip((display.width, display.height), self.scale, strict=True)
        )
        region, at_own_size = self.region, Window(0, -height, width, height)
        if self.format or not region or not region.width * region.height:
            return self.format or at_own_size
        if data != display and abs(region.width - data.width * self.scale[0]) <= 2:
            return at_own_size
        fit = min(region.width / width, region.height / height)
        width, height = max(round(width * fit), 1), max(round(height * fit), 1)
        return Window(region.x + (region.width - width) // 2, region.y + (region.height - height) // 2, width, height)


class Footage:
    def __init__(self, plan: Plan, numbers: list[int], scale: tuple[float, float]) -> None:
        """`numbers` are the frames around the time, which decide the canvas."""
        self._plan, self._fetched, settings = plan, dict[tuple[str, int], Picture](), plan.node.untimed
        self.geometry = Geometry.of(plan, numbers, scale)
        self.sources: dict[str, Source] = {}
        self.is_rescaled = False
        self.sources["source"] = plan.files or self._source_clip(numbers)
        for setting, name in plan.clips.items():
            # Resolve says that every clip is connected, and gives no image for those that are not.
            if setting != "source" and (picture := plan.host.fetch(name, numbers[0])):
                self._fetched[setting, numbers[0]] = picture
                self.sources[setting] = self._other_clip(setting, picture.channels)
        for setting in "long", "vectors":
            if path := getattr(settings, setting):
                self.sources.setdefault(setting, self._other_files(path, settings))
        stamps = [stamp(path) for path in _files_in(settings.profile, settings.weights)]
        shapes = [(name, source.name, source.canvas(), source.header.names) for name, source in self.sources.items()]
        placing = plan.files and (plan.files.shift, self.sources.keys() - {"source"} and self.geometry)
        self.identity = repr((shapes, placing, self.sources["source"].header.display_window, plan.frames, stamps))

    def digests(self, numbers: Iterable[int], settings: Iterable[str] = (), with_codes: bool = True) -> Digests:
        """Of those frames of those sources, or of all."""
        digests = {}
        for number in numbers:
            for setting in self.sources.keys() & (settings or self.sources):
                source = self.sources[setting]
                is_clip = isinstance(source, ClipSource)
                digests[setting, number] = (
                    self._picture(setting, number, with_codes).digest if is_clip else source.digest(number)
                )
        return digests

    def retimer(self, survey: Survey | None, spare_intervals: int = 0) -> Retimer:
        aids = {setting: source for setting, source in self.sources.items() if setting not in ("source", "long")}
        supplied = Supplied(survey, aids=aids, spare_intervals=spare_intervals)
        return Retimer(self.sources["source"], self._plan.untimed, long=self.sources.get("long"), supplied=supplied)

    def lend(self, sources: Mapping[str, Source]) -> None:
        """Lets the clips of an earlier request, which have the same identity, read what this one has fetched."""
        for setting, source in sources.items():
            if isinstance(source, ClipSource):
                source.picture_at = partial(_held, self._fetched, setting)

    def forget(self) -> None:
        """The clips that it lent to outlive it, and must not hold its pictures."""
        self._fetched.clear()

    def _picture(self, setting: str, number: int, with_codes: bool = True, keep: bool = True) -> Picture:
        picture = self._fetched.get((setting, number))
        if not picture or (with_codes and picture.codes is None):
            if not (picture := self._plan.host.fetch(INPUTS[setting], number, with_codes)):
                raise InputError(f"The host has no frame {number} for the {INPUTS[setting]} input. Check its range.")
            if keep:
                self._fetched[setting, number] = picture
        return picture

    def _source_clip(self, numbers: list[int]) -> Source:
        pictures = [self._picture("source", number) for number in numbers]
        canvas, region = reduce(Window.__or__, (picture.window for picture in pictures)), self.geometry.region
        # Resolve's thumbnails are small without a render scale that says so.
        self.is_rescaled = self.geometry.scale != (1, 1) or (region is not None and canvas.width < region.width - 1)
        channels = 1 if self._plan.node.untimed.cfa else pictures[0].channels
        header = replace(Header.of_shape((1, 1, channels)), data_window=canvas)
        return self._clip("source", replace(header, display_window=self.geometry.format or canvas))

    def _other_clip(self, setting: str, channels: int) -> Source:
        plate, files = self.sources["source"].header, self._plan.files
        channels = len(plate.channels) if setting == "long" and self._plan.node.untimed.cfa else channels
        window = plate.display_window if files else plate.data_window
        header = replace(Header.of_shape((1, 1, channels)), data_window=window, display_window=plate.display_window)
        return self._clip(setting, header, self.geometry.display_of(plate) if files else None)

    def _clip(self, setting: str, header: Header, shown_as: Window | None = None) -> Source:
        picture_at = partial(self._picture, setting, keep=False)  # a scan of the take must not hold all of it
        return ClipSource(INPUTS[setting], self._plan.frames, header, picture_at, shown_as)

    def _other_files(self, path: Path, settings: Settings) -> Source:
        if not (files := self._plan.files):
            raise InputError(f'{path} goes with the plate\'s own files. Set "Plate files" too.')
        source = open_files(path, settings.raw_size)
        return FileSource(source, files.shift if source.pattern else files.first - source.frames[0])


def _held(fetched: Mapping[tuple[str, int], Picture], setting: str, number: int) -> Picture:
    return fetched[setting, number]


def _files_in(profile: Path | None, weights: Path | None) -> list[Path]:
    return [*filter(None, [profile]), *(sorted(weights.glob("*.safetensors")) if weights else ())]
