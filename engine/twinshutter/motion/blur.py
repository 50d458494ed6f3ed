"""Motion during the long exposure, read from its blur: the physical form of the paper's Blur2Flow."""

import numpy as np

from twinshutter.arrays import Flow, Plane, Planes
from twinshutter.backends import compute
from twinshutter.motion.blocks import enlarge, pool, shrink
from twinshutter.motion.proxy import Proxy
from twinshutter.sensor.model import Sensor

P = dict(iters=(1, 2, 4), toe=0.1, lam=(.02,.01,.002), g=(1.,.15,.02), n0=2., coarse=1, wide=((2,),(4,8)), near=(1,), floor=1e-5, robust=4.0, sparse=1, tol=1.0, wtol=2, gate=10, i0=.1)


def reblur_terms(proxy: Proxy, level: int, sensor: Sensor, velocity: Flow, deviation: Flow) -> Planes:
    exposure = sensor.long.middle, sensor.long.duration, max(sensor.long.duration / sensor.short.duration, 1.5)
    shape = (*deviation.shape[1:], 8)
    terms = compute(
        "reblur_blocks", shape, proxy.sharp[level], proxy.long[level], velocity, deviation, *exposure, P["toe"], level == 0 and P["sparse"]
    )
    return np.ascontiguousarray(terms.transpose(2, 0, 1)[:7])


def motion_from_blur(proxy: Proxy, sensor: Sensor, velocity: Flow) -> tuple[Flow, Plane]:
    velocities = [velocity]
    while len(velocities) < len(proxy.sharp):
        velocities.append(shrink(velocities[-1], 2) / 2)
    deviation = None
    for level in reversed(range(len(velocities))):
        motion = shrink(velocities[level])
        deviation = np.zeros_like(motion) if deviation is None else 2 * enlarge(deviation, motion.shape[1:])
        motion = motion * 2**level
        for _ in range(P["iters"][level]):
            xx, xy, yy, xr, yr, rr, count = reblur_terms(proxy, level, sensor, velocities[level], deviation)
            local = pool([rr, count], motion, P["near"], P["tol"])
            variance = local[0] / (local[1] + 1e-6) + P["floor"]
            weight = 1 / (variance + rr / (count + 1e-6) / P["robust"])
            du, dv = deviation
            terms = np.stack([xx, xy, yy, xr + xx * du + xy * dv, yr + xy * du + yy * dv, count / weight]) * weight
            scales = [pool(terms, motion, (1,), P["tol"])]
            for st in P["wide"]:
                scales.append(pool(scales[-1], motion, st, P["tol"] * P["wtol"]))
            deviation = np.zeros_like(deviation)
            for i, t in reversed(list(enumerate(scales))):
                step = _solve(t[:5], deviation, P["lam"][i] * 4**level) - deviation
                g = (t[0] * step[0] ** 2 + 2 * t[1] * step[0] * step[1] + t[2] * step[1] ** 2) / (t[5] + P["n0"]) / (P["g"][i] * (P["coarse"] if level else 1))
                deviation = deviation + step * (g * g / (1 + g * g))
    straight = reblur_terms(proxy, 0, sensor, velocity, np.zeros_like(deviation))[5]
    curved = reblur_terms(proxy, 0, sensor, velocity, deviation)[5]
    errors = pool(np.stack([straight, curved]) / (straight + curved + 1e-5), motion, (1, 2), P["tol"])
    gain = 1 - errors[1] / (errors[0] + 1e-9)
    info = scales[-1][0] + scales[-1][1] * 0 + scales[-1][2]
    return deviation * np.clip(1 + gain * P["gate"], 0, 1), info / (info + P["i0"])


def _solve(terms: Planes, prior: Flow, stiffness: float) -> Flow:
    xx, xy, yy, x, y = terms
    stiffness = stiffness + 1e-3 * (xx + yy)
    xx, yy, x, y = xx + stiffness, yy + stiffness, x + stiffness * prior[0], y + stiffness * prior[1]
    return np.stack([yy * x - xy * y, xx * y - xy * x]) / (xx * yy - xy * xy)
