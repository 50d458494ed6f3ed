"""Flow between two frames, in both directions."""

from dataclasses import dataclass
from typing import Protocol

import cv2
import numpy as np

from twinshutter.arrays import Flow, Pixels, Plane, Planes
from twinshutter.backends import compute

from twinshutter.backends import launch
from twinshutter.motion.blocks import enlarge, shrink
P = dict(finest=0, down=1, stride=3, size=8, gd=16, var=5, alpha=20, dists=((4, 2), (2, 8, 4, 1)), similar=0.5, edge=0.1, ratio=0.85, margin=0.002, median=5,
  warps=(2, 2), reps=(1, 2), inner=6, mom=1.5, smooth=0.4, vedge=0.07, flat=0.01, tw=1.0, outlier=0.0, eps=0.1,
  search=1, sal=0., med=2, sedge=0.6, uniq=0.8, r=2, slevel=1, lost=0.02, reach=64, accept=0.6, far=1e-4,
  es=0.04, ms=1.0, prio=50., fg=1, blur=1.0)


class FlowEstimator(Protocol):
    def __call__(self, start: Planes, end: Planes) -> tuple[Flow, Flow]:
        """Forward and backward flow between two tone-mapped frames, at their size."""


@dataclass(frozen=True)
class Match:
    """Where one frame's pixels are in another."""

    flow: Flow
    visible: Plane  # from 0 where a pixel is occluded there or was not found, to 1
    priority: Plane  # at least 1; the higher covers the lower where pixels meet


def match_frames(start: Planes, end: Planes, estimate: FlowEstimator) -> tuple[Match, Match]:
    forward, backward = estimate(start, end)
    return _checked(start, end, forward, backward), _checked(end, start, backward, forward)


def _checked(start: Planes, end: Planes, flow: Flow, opposite: Flow) -> Match:
    difference, miss = compute("check_flow", flow.shape, start, end, flow, opposite)
    difference = cv2.GaussianBlur(difference, (0, 0), P["blur"])
    alike = 1 / (1 + (difference / P["es"]) ** 2)
    visible = alike / (1 + miss / P["ms"] ** 2)
    return Match(flow, visible, 1 + P["prio"] * (visible if P["fg"] == 0 else alike) ** 2)


def dis_flow(start: Planes, end: Planes) -> tuple[Flow, Flow]:
    levels = [(start, end)]
    for _ in range(P["down"]):
        levels.append(tuple(shrink(t, 2) for t in levels[-1]))
    a, b = (cv2.convertScaleAbs(tones[0], alpha=255) for tones in levels[-1])
    f, g = (np.ascontiguousarray(x.transpose(2, 0, 1)) for x in (_dis(a, b), _dis(b, a)))
    for level in reversed(range(len(levels))):
        s, e = levels[level]
        if f.shape[1:] != s.shape[1:]:
            f, g = 2 * enlarge(f, s.shape[1:]), 2 * enlarge(g, s.shape[1:])
        ps, pe = (np.pad(t, ((0, 0), (5, 5), (5, 5)), "edge") for t in (s, e))
        rf, rg = f, g
        if P["search"] and level == P["slevel"]:
            rf, rg = _search(s, e, ps, pe, f, g, level)
        for _ in range(P["reps"][level]):
            f, g = _refine(f, rf, s, e, ps, pe, level), _refine(g, rg, e, s, pe, ps, level)
            rf, rg = f, g
    return f, g


def _search(s, e, ps, pe, f, g, level):
    def lost(s, e, f):
        w = compute("warp_tones", (4, *f.shape[1:]), e, f)
        d = cv2.blur(np.abs(w[:3] - s).sum(0) * w[3], (3, 3))
        sal = lambda t: cv2.blur(sum(np.abs(x - cv2.blur(x, (11, 11))) for x in t), (3, 3))
        return d, sal(s) > P["sal"] * sal(w[:3])
    (df, sf), (dg, sg) = lost(s, e, f), lost(e, s, g)
    lim = P["lost"] + P["med"] * np.median(df[::4, ::4])
    pts = lambda m: np.ascontiguousarray(np.argwhere(m)[:, ::-1], np.float32)
    rf, rg = f.copy(), g.copy()
    seeds = pts((df > lim) & sf & (df >= cv2.dilate(df * sf, np.ones((2, 2)))))
    tf, tg = pts(df > lim * 0.5), pts(dg > lim * 0.5)
    if not len(seeds) or not len(tg): return rf, rg
    err = df[seeds[:, 1].astype(int), seeds[:, 0].astype(int)]
    top = np.argsort(-err, kind="stable")[: df.size // 100]
    seeds, err = seeds[top], err[top]
    def search(seeds, targets, a, b):
        return compute("search_matches", (len(seeds), 1, 4), seeds[:, None], targets[None], a, b, P["reach"] / 2**level, P["sedge"], 0.1, P["far"] * 2**level)[:, 0]
    found = search(seeds, tg, ps, pe)
    ok = (found[:, 2] < np.minimum(err * P["accept"], 0.099)) & (found[:, 2] < P["uniq"] * found[:, 3])
    seeds, found = seeds[ok], found[ok]
    if not len(seeds): return rf, rg
    back = search(seeds + found[:, :2], tf, pe, ps)
    ok = np.abs(back[:, :2] + found[:, :2]).sum(1) <= 1
    seeds, found = seeds[ok].astype(int), found[ok, :2]
    for rival, at, move in ((rf, seeds, found), (rg, seeds + found.astype(int), -found)):
        for dy in range(-P["r"], P["r"] + 1):
            for dx in range(-P["r"], P["r"] + 1):
                rival[:, (at[:, 1] + dy).clip(0, df.shape[0] - 1), (at[:, 0] + dx).clip(0, df.shape[1] - 1)] = move.T
    return rf, rg


def _refine(f, rival, s, e, ps, pe, level):
    for i, d in enumerate(P["dists"][level]):
        f = compute("propagate_flow", f.shape, f, f if i else rival, ps, pe, d, P["similar"], P["edge"], P["ratio"], P["margin"])
    if P["median"]:
        f = np.stack([cv2.medianBlur(x, P["median"]) for x in f])
    for _ in range(P["warps"][level]):
        warped = compute("warp_tones", (4, *f.shape[1:]), e, f)
        system = compute("linearise_flow", (6, *f.shape[1:]), s, warped, f, P["smooth"], P["vedge"], P["flat"], P["tw"], P["outlier"], P["eps"])
        previous = f.copy()
        for i in range(P["inner"]):
            launch("relax_flow", previous, f, system, P["mom"] if i else 1.0)
            previous, f = f, previous
    return f


def _dis(a, b) -> Pixels:
    h, w = a.shape
    a, b = (cv2.copyMakeBorder(x, 0, max(32 - h, 0), 0, max(32 - w, 0), cv2.BORDER_REPLICATE) for x in (a, b))
    dis = cv2.DISOpticalFlow_create(cv2.DISOPTICAL_FLOW_PRESET_MEDIUM)
    dis.setFinestScale(P["finest"])
    dis.setPatchStride(P["stride"])
    dis.setPatchSize(P["size"])
    dis.setGradientDescentIterations(P["gd"])
    dis.setVariationalRefinementIterations(P["var"])
    dis.setVariationalRefinementAlpha(P["alpha"])
    return np.ascontiguousarray(dis.calc(a, b, None)[:h, :w])
