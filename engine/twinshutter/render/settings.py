"""The one table of settings. The command line's flags and the reference page are made from it."""

from dataclasses import dataclass, fields
from fractions import Fraction
from itertools import pairwise
from pathlib import Path
from typing import Any

from twinshutter.channels import Rules, parse_rules
from twinshutter.errors import UsageError
from twinshutter.models.presets import PRESETS
from twinshutter.render.setting import Kind, Setting, choice, file_ending, integer, number, numbers, switch
from twinshutter.render.values import (
    Cuts,
    parse_bytes,
    parse_cfa,
    parse_chunk,
    parse_cuts,
    parse_extras,
    parse_phase,
    parse_size,
)
from twinshutter.timing.frame_list import format_frames, parse_frames, parse_range
from twinshutter.timing.rates import parse_fraction, parse_rate, parse_speed
from twinshutter.timing.reading import is_timeline

TIMING, PICTURE, REPAIR = "Timing", "Picture", "Repair"
SENSOR, DECODING, OUTPUT, ENGINE = "Sensor", "Decoding", "Output", "Engine"


_TEXT = Kind("text", str.strip)
_RATE = Kind("fraction", parse_rate, (0.001, 100_000))
_PATH = Kind("path", Path)
_FRAMES = Kind("text", parse_frames, write=format_frames)


@dataclass(frozen=True, kw_only=True)
class Settings:
    """Each field takes a value, or the text that its flag takes. A bad one raises UsageError."""

    speed: Setting[Fraction | None] = Setting(
        Kind("fraction", parse_speed, (-10_000, 10_000)),
        None,
        TIMING,
        "Speed",
        "Source frames for each output frame: 0.25, 25% or 1/4. A negative speed plays backwards from the last frame. "
        "If nothing sets the timing, the speed is 1.",
    )
    fps: Setting[Fraction | None] = Setting(
        _RATE, None, TIMING, "Output rate", "Convert to this frame rate and keep the duration: 60, 59.94 or 60000/1001."
    )
    fps_in: Setting[Fraction | None] = Setting(
        _RATE, None, TIMING, "Source rate", "The source's frame rate, in place of what its metadata says."
    )
    speed_curve: Setting[str | None] = Setting(
        _TEXT,
        None,
        TIMING,
        "Output speed",
        "The speed at each output frame, where 1 is normal: Nuke curve text, or a .nk file, a table or an .otio file.",
    )
    input_speed_curve: Setting[str | None] = Setting(
        _TEXT, None, TIMING, "Input speed", "The speed at each source frame, in the same forms as --speed-curve."
    )
    frame_curve: Setting[str | None] = Setting(
        _TEXT, None, TIMING, "Frame", "The source time at each output frame, in the same forms as --speed-curve."
    )
    clip: Setting[str | None] = Setting(
        _TEXT, None, TIMING, "Clip", "The name or number of a clip, where an .otio file holds several."
    )
    freeze: Setting[Fraction | None] = Setting(
        Kind("fraction", parse_fraction, (-1e9, 1e9)),
        None,
        TIMING,
        "Freeze",
        "Hold this source time, which may lie between frames, for the length of the source.",
    )
    reverse: Setting[bool] = Setting(switch(), False, TIMING, "Reverse", "Play the source backwards.")
    start_frame: Setting[int | None] = Setting(
        integer(-(10**9), 10**9),
        None,
        TIMING,
        "Start frame",
        "The first output frame. If not given, the first source frame or a frame curve's first key.",
    )
    first_frame: Setting[int | None] = Setting(
        integer(-(10**9), 10**9),
        None,
        TIMING,
        "First frame",
        "Number the source from this frame, as a host's reader may. Every other setting then uses those numbers.",
    )
    input_range: Setting[range | None] = Setting(
        Kind("text", parse_range, write=format_frames),
        None,
        TIMING,
        "Input range",
        "Use only these source frames, as in 1001-1100.",
    )
    past_ends: Setting[str] = Setting(
        choice("error", "hold", "loop", "bounce"),
        "error",
        TIMING,
        "Past the ends",
        "What a time outside the source frames shows.",
    )
    missing: Setting[str] = Setting(
        choice("error", "bridge"),
        "error",
        TIMING,
        "Missing frames",
        "bridge interpolates across a gap in the sequence, from the frames either side of it.",
    )
    interpolation: Setting[str] = Setting(
        choice("motion", "blend", "frame"),
        "motion",
        TIMING,
        "Interpolation",
        "Between source frames, follow the motion, dissolve, or take the nearer frame.",
    )
    frames: Setting[tuple[int, ...] | None] = Setting(
        _FRAMES,
        None,
        TIMING,
        "Frames",
        "Render only these output frames, as in 1001-1100x2,1200. This never moves the timing.",
    )
    chunk: Setting[tuple[int, int] | None] = Setting(
        Kind("text", parse_chunk),
        None,
        TIMING,
        "Chunk",
        "Render only one of so many parts of the frames, as in 3/10. Parts start on source intervals where they can.",
    )

    shutter: Setting[float] = Setting(
        number(0, 3600, unit="\N{DEGREE SIGN}"),
        0.0,
        PICTURE,
        "Shutter",
        "Motion blur of the output, in degrees of an output frame, centred on it.",
    )
    texture: Setting[str] = Setting(
        choice("steady", "smooth"),
        "steady",
        PICTURE,
        "Texture",
        "steady keeps grain and sharpness even between whole and in-between frames. smooth lets grain average.",
    )
    cuts: Setting[Cuts] = Setting(
        Kind("text", parse_cuts),
        Cuts(),
        PICTURE,
        "Cuts",
        "auto, none, or the source frames that start a shot, as in 30,76. auto,45 adds one to those detected.",
    )
    not_cuts: Setting[tuple[int, ...] | None] = Setting(
        _FRAMES, None, PICTURE, "Not cuts", "Source frames that never start a shot."
    )
    repeats: Setting[str] = Setting(
        choice("keep", "replace"),
        "keep",
        PICTURE,
        "Repeats",
        "replace makes true in-betweens for repeated frames. It reads the whole take first.",
    )

    matte: Setting[Path | None] = Setting(
        _PATH, None, REPAIR, "Matte", "Footage whose alpha, or else first channel, marks a foreground that moves apart."
    )
    motion_source: Setting[Path | None] = Setting(
        _PATH, None, REPAIR, "Motion source", "Footage to measure the motion on, such as a denoised or graded copy."
    )
    vectors: Setting[Path | None] = Setting(
        _PATH, None, REPAIR, "Vectors", "EXRs whose forward and backward layers, in Nuke's convention, give the motion."
    )
    blend_frames: Setting[tuple[int, ...] | None] = Setting(
        _FRAMES,
        None,
        REPAIR,
        "Blend frames",
        "Dissolve between these source frames, as in 1010-1020.",
    )

    layout: Setting[str] = Setting(
        choice("auto", "none", "columns", "rows", "quad"),
        "auto",
        SENSOR,
        "Layout",
        "How the two exposures are interleaved; none is an ordinary plate.",
    )
    interleave_width: Setting[int | None] = Setting(
        integer(1, 2), None, SENSOR, "Line width", "Lines of one exposure that lie side by side. Detected if not given."
    )
    phase: Setting[tuple[int, int] | None] = Setting(
        Kind("text", parse_phase),
        None,
        SENSOR,
        "Phase",
        "X,Y of a pixel, from the top left, at which a run of the short exposure starts; one number stands for both. "
        "Detected if not given.",
    )
    ratio: Setting[float | None] = Setting(
        number(1.5, 80, unit=":1"),
        None,
        SENSOR,
        "Ratio",
        "How many times brighter the long exposure is than the short one. Measured if not given.",
    )
    plate_shutter: Setting[float | None] = Setting(
        number(1, 360, unit="\N{DEGREE SIGN}"),
        None,
        SENSOR,
        "Plate shutter",
        "The long exposure, in degrees. If not given, it comes from metadata, else from blur against motion.",
    )
    exposures: Setting[str] = Setting(
        choice("auto", "time", "gain"),
        "auto",
        SENSOR,
        "Exposures",
        "Whether the exposures differ by time or by gain (dual ISO). "
        "auto compares their blur, or means time if --plate-shutter is given.",
    )
    long: Setting[Path | None] = Setting(
        _PATH, None, SENSOR, "Long exposure", "The long exposure as footage of its own; INPUT is then the short one."
    )
    cfa: Setting[str | None] = Setting(
        Kind("text", parse_cfa),
        None,
        SENSOR,
        "Mosaic",
        "The colours of a mosaic, row by row from the top left, such as RGGB.",
    )
    profile: Setting[Path | None] = Setting(
        _PATH, None, SENSOR, "Profile", "A calibration saved by twinshutter inspect, used in place of measuring."
    )

    colorspace: Setting[str | None] = Setting(
        _TEXT,
        None,
        DECODING,
        "Colour space",
        "What the source holds: linear, srgb, rec709, cineon, or a name from the OpenColorIO config.",
    )
    black: Setting[float | None] = Setting(
        number(-65_535, 65_535),
        None,
        DECODING,
        "Black level",
        "The stored value of no light. If not given, a raw file's own, or else 0.",
    )
    white: Setting[float | None] = Setting(
        number(0, 1e9),
        None,
        DECODING,
        "White level",
        "The stored value at which the sensor clips. If not given, a raw file's own, 1 in float files and the top "
        "code in others.",
    )
    white_balance: Setting[tuple[float, ...] | None] = Setting(
        numbers(3, 0.01, 100),
        None,
        DECODING,
        "White balance",
        "Gains for red, green and blue, as in 2.1,1,1.5. If not given, those of a DNG take's first frame.",
    )
    camera_matrix: Setting[tuple[float, ...] | None] = Setting(
        numbers(9, -100, 100),
        None,
        DECODING,
        "Camera matrix",
        "Nine numbers, row by row, from balanced camera values to linear Rec.709. If not given, a DNG's own.",
    )
    raw_size: Setting[tuple[int, int] | None] = Setting(
        Kind("text", parse_size), None, DECODING, "Raw size", "The size of .raw12 frames, if it is not 4096x3072."
    )
    channel_rules: Setting[Rules | None] = Setting(
        Kind("text", parse_rules),
        None,
        DECODING,
        "Channel rules",
        "What channels or layers mean, in place of what their names suggest, as in wet=data,obj*=picked. The meanings "
        "are colour, data, picked, normal, vector and cryptomatte.",
    )

    output_colorspace: Setting[str | None] = Setting(
        _TEXT,
        None,
        OUTPUT,
        "Output colour space",
        "A space or role of the OpenColorIO config. If not given, the output is linear with the source's primaries.",
    )
    depth: Setting[str] = Setting(
        choice("auto", "half", "float"),
        "auto",
        OUTPUT,
        "Depth",
        "auto keeps each float channel's type, and writes integers as half up to 12 bits and as float above. "
        "Depth, position and IDs are never narrowed.",
    )
    compression: Setting[str] = Setting(
        choice("zip", "zips", "none", "rle", "piz", "pxr24", "b44", "b44a", "dwaa", "dwab"),
        "zip",
        OUTPUT,
        "Compression",
        "EXR compression. pxr24, b44, b44a, dwaa and dwab lose precision.",
    )
    extras: Setting[tuple[str, ...]] = Setting(
        Kind("text", parse_extras),
        (),
        OUTPUT,
        "Extras",
        "Further channels, separated by commas: vectors, stmaps, clipped and confidence.",
    )
    report: Setting[Path | None] = Setting(
        file_ending(".html", ".htm"),
        None,
        OUTPUT,
        "Report",
        "Also write a page with the timing, the cuts and the least confident frames.",
    )
    export_timing: Setting[Path | None] = Setting(
        file_ending(".nk", ".csv", ".txt"),
        None,
        OUTPUT,
        "Export timing",
        "Also write each output frame's source time: as a Nuke TimeWarp (.nk), or as a table (.csv or .txt).",
    )
    review: Setting[Path | None] = Setting(
        file_ending(".mp4", ".mov"), None, OUTPUT, "Review movie", "Also write the frames as an H.264 .mp4 or .mov."
    )
    display: Setting[str | None] = Setting(
        _TEXT, None, OUTPUT, "Display", "The OpenColorIO display that the review movie is for."
    )
    view: Setting[str | None] = Setting(_TEXT, None, OUTPUT, "View", "The OpenColorIO view of the review movie.")
    overwrite: Setting[bool] = Setting(
        switch(),
        False,
        OUTPUT,
        "Overwrite",
        "Replace files that Twinshutter did not render. A source is never replaced.",
    )
    resume: Setting[bool] = Setting(
        switch(), False, OUTPUT, "Resume", "Render only the frames whose files are missing, damaged or stale."
    )

    quality: Setting[str] = Setting(
        choice(*PRESETS),
        "normal",
        ENGINE,
        "Quality",
        "draft is the physical solution. normal refines each stage with a network, and best adds frame generation.",
    )
    weights: Setting[Path | None] = Setting(
        _PATH, None, ENGINE, "Weights", "A folder from twinshutter train, whose networks replace the shipped ones."
    )
    device: Setting[str] = Setting(
        choice("auto", "cpu", "opencl", "cuda", "mps"),
        "auto",
        ENGINE,
        "Device",
        "opencl runs the kernels on an OpenCL device. cuda and mps also run the networks on the GPU. "
        "auto takes the fastest that works.",
    )
    threads: Setting[int | None] = Setting(
        integer(1, 1024),
        None,
        ENGINE,
        "Threads",
        "How many cores to use; if not given, all that the process is allowed. It never changes a pixel.",
    )
    memory: Setting[int | None] = Setting(
        Kind("text", parse_bytes),
        None,
        ENGINE,
        "Memory",
        "The most memory to use, as in 8G or 7500M. Frames that would need more are made in overlapping tiles.",
    )

    def __post_init__(self) -> None:
        self._check_timing()
        if (self.display or self.view) and not (self.review or self.report):
            raise UsageError("--display and --view apply to --review and --report. Pass one, or leave them out.")
        if self.vectors and (self.matte or self.motion_source):
            raise UsageError("--vectors gives the motion, so --matte and --motion-source cannot apply.")
        if self.blend_frames and not any(after == before + 1 for before, after in pairwise(sorted(self.blend_frames))):
            raise UsageError("--blend-frames needs neighbouring frames to dissolve between, as in 1010-1011.")
        if self.quality == "draft" and (self.weights or self.device in ("cuda", "mps")):
            raise UsageError("--quality draft runs no networks, so --weights, cuda and mps cannot apply.")
        if self.layout == "none" and (self.ratio or self.phase or self.interleave_width or self.exposures != "auto"):
            raise UsageError("--layout none has one exposure, so --ratio, --phase and the like cannot apply.")

    def _check_timing(self) -> None:
        timings = [setting for setting in _TIMINGS if getattr(self, setting.name) is not None]
        if len(timings) > 1:
            raise UsageError(f"{timings[0].flag} and {timings[1].flag} both set the timing. Give one of them.")
        timeline = any(is_timeline(getattr(self, setting.name) or "") for setting in CURVES)
        if self.clip and not timeline:
            raise UsageError("--clip chooses from a timeline. Name an .otio file with --frame-curve.")
        if self.reverse and (timeline or self.frame_curve or self.freeze is not None):
            raise UsageError(f"{timings[0].flag} names the source times itself, so --reverse cannot apply.")


TABLE: tuple[Setting[Any], ...] = tuple(vars(Settings)[field.name] for field in fields(Settings))
# These decide no pixel, so a job file leaves them to each run.
LOCAL = ("frames", "chunk", "report", "export_timing", "review", "display", "view", "overwrite", "resume", "threads")
CURVES = tuple(setting for setting in TABLE if setting.name.endswith("_curve"))
_TIMINGS = (*(setting for setting in TABLE if setting.name in ("speed", "fps", "freeze")), *CURVES)
