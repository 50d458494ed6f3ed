"""Draws quality against the class of motion, as in figure 5 of the dual-exposure paper."""

from twinshutter.evaluation.chart import chart, panel
from twinshutter.evaluation.report import Report
from twinshutter.scenes.preview import Screen

_PANELS = {"psnr": "PSNR (dB)", "ssim": "SSIM", "hdr_psnr": "HDR PSNR (dB)"}


def quality_by_class(report: Report) -> Screen:
    classes = {index + 0.5: item for index, item in enumerate(report.by_class.items())}
    marks = {place: f"{name}\n{summary.frames} frames" for place, (name, summary) in classes.items()}
    filled = {place: summary.scores for place, (_, summary) in classes.items() if summary.frames}
    panels = []
    for metric, title in _PANELS.items():
        lines = [{place: getattr(by[method], metric) for place, by in filled.items()} for method in report.methods]
        panels.append(panel(title, lines, marks, (0, len(classes))))
    return chart(panels, "Motion non-uniformity", report.methods)
