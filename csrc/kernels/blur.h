// Motion from blur.
#pragma once

#define BLUR_TOE 0.3f  // of the clip level; below it, residuals stop counting for more as the light falls

FUNCTION float4 unclipped(GLOBAL const float* light) { return fmin(vload4(0, light), all4(1.0f)); }

// Sums over the samples along a path.
typedef struct {
    float4 light, along_x, along_y;  // and its slopes in the velocity
    float soft_x, soft_y;            // the variance that bilinear sampling adds
} Streak;

// At `count` times from `first` on, four at once. Eight lanes hold the left and the right pixel of a sample.
FUNCTION Streak streak_at(Pixels sharp, float x, float y, float u, float v, float first, float spacing, int count) {
    const int right = sharp.width > 1 ? 4 : 0, below = sharp.height > 1 ? sharp.stride : 0;
    const float4 lane = make4(0.0f, 1.0f, 2.0f, 3.0f);
    float8 light = all8(0.0f), timed = light, falling = light;
    float4 soft_x = all4(0.0f), soft_y = soft_x;
    for (int done = 0; done < count; done += 4) {
        const float4 time = first + spacing * (lane + (float)done), counted = lane < (float)(count - done) ? all4(1.0f) : all4(0.0f);
        const float4 at_x = clamp(x - u * time, all4(0.0f), all4(sharp.width - 1.0f));
        const float4 at_y = clamp(y - v * time, all4(0.0f), all4(sharp.height - 1.0f));
        const int4 left = convert_int4(fmin(at_x, all4(sharp.width - 1.5f))), top = convert_int4(fmin(at_y, all4(sharp.height - 1.5f)));
        const int4 place = top * sharp.stride + left * 4;
        const float4 across = at_x - convert_float4(left), down = at_y - convert_float4(top);
        soft_x += counted * across * (1.0f - across);
        soft_y += counted * down * (1.0f - down);
        const float8 shares = join(1.0f - across, across), downs = join(down, down), times = join(time, time);
#define SAMPLE(n)                                                                                        \
    if (done + n < count) {                                                                              \
        GLOBAL const float* corner = sharp.data + LANE(place, n);                                        \
        const float8 upper = join(vload4(0, corner), vload4(0, corner + right));                         \
        const float8 drop = join(vload4(0, corner + below), vload4(0, corner + below + right)) - upper;  \
        const float8 line = upper + drop * SHUFFLE_HALVES(downs, n, n, n, n);                            \
        const float8 share = SHUFFLE_HALVES(shares, n, n, n, n), when = SHUFFLE_HALVES(times, n, n, n, n); \
        light += line * share, timed += line * when, falling += drop * (share * when);                   \
    }
        SAMPLE(0) SAMPLE(1) SAMPLE(2) SAMPLE(3)
#undef SAMPLE
    }
    const float4 soft = sums4(soft_x, soft_y, soft_x, soft_y);
    const Streak streak = {low(light) + high(light), low(timed) - high(timed), -(low(falling) + high(falling)), LANE(soft, 0), LANE(soft, 1)};
    return streak;
}

// Blurs `sharp` along `velocity + deviation`, compares that with the long exposure, and sums for each block the
// Gauss-Newton terms in the deviation: Jxx, Jxy, Jyy, Jx r, Jy r, r r, and the number of unclipped samples.
// Velocities are in pixels a frame. The exposure is centred on `middle` and lasts `duration` frames; `ratio` copies
// of the sharp exposure fill it. Residuals are relative to the square root of the light, as shot noise is.
// If `sparse`, only a chequerboard of the pixels is read.
FUNCTION void reblur_blocks(Site site, OUT Pixels terms, Pixels sharp, Pixels long_exposure, Planes velocity,
                            Planes deviation, float middle, float duration, float ratio, int sparse) {
    float4 xx = all4(0.0f), xy = xx, yy = xx, xr = xx, yr = xx, rr = xx, count = xx;
    const float4 colour = make4(1.0f, 1.0f, 1.0f, 0.0f);
    const float du = AT(deviation, 0, site.x, site.y), dv = AT(deviation, 1, site.x, site.y);
    const int end_x = min(BLOCK * (site.x + 1), sharp.width), end_y = min(BLOCK * (site.y + 1), sharp.height);
    float spacing = 0.0f;
    int spaced = 0;  // the count of samples that it is for
    for (int y = BLOCK * site.y; y < end_y; ++y) {
        for (int x = BLOCK * site.x + (y & sparse); x < end_x; x += 1 + sparse) {
            GLOBAL const float* here = long_exposure.data + (wide)y * long_exposure.stride + 4 * x;
            const float4 seen = vload4(0, here);
            const float4 usable = seen < 1.0f ? colour : all4(0.0f);
            const float u = AT(velocity, 0, x, y) + du, v = AT(velocity, 1, x, y) + dv;
            const float start = middle - 0.5f * duration;
            if (!any(usable > 0.0f) || !inside(x - u * start, y - v * start, sharp.width, sharp.height)) continue;

            const int samples = (int)fmin((fabs(u) + fabs(v)) * duration * 0.7f + 2.0f, fmin(ratio + 0.5f, 12.0f));
            if (samples != spaced) {
                // This spacing gives the samples, with the sharp exposure's own blur, the long exposure's variance.
                spacing = duration * sqrt((1.0f - 1.0f / square(ratio)) / (samples * samples - 1.0f));
                spaced = samples;
            }
            const Streak streak = streak_at(sharp, (float)x, (float)y, u, v, middle - 0.5f * spacing * (samples - 1), spacing, samples);
            // The long exposure is softened as much, or the difference would pass for slower motion.
            const float4 light = fmin(seen, all4(1.0f)), along_x = streak.along_x, along_y = streak.along_y;
            const float4 beside = unclipped(here - (x ? 4 : 0)) + unclipped(here + (x + 1 < sharp.width ? 4 : 0));
            const float4 above = unclipped(here - (y ? long_exposure.stride : 0)) + unclipped(here + (y + 1 < sharp.height ? long_exposure.stride : 0));
            const float4 softened = light * (samples - streak.soft_x - streak.soft_y) + 0.5f * (beside * streak.soft_x + above * streak.soft_y);
            const float4 residual = softened - streak.light;
            const float4 weight = usable / (((fabs(light) + BLUR_TOE) * (float)samples + fabs(streak.light)) * (float)samples);
            xx += weight * along_x * along_x;
            xy += weight * along_x * along_y;
            yy += weight * along_y * along_y;
            xr += weight * along_x * residual;
            yr += weight * along_y * residual;
            rr += weight * residual * residual;
            count += usable;
        }
    }
    const float4 first = sums4(xx, xy, yy, xr);
    vstore8(join(first, sums4(yr, rr, count, all4(0.0f))), 0, pixel(terms, site.x, site.y));
}

// Weighs a block's terms by the inverse of the residual's variance there and `nearby`, so that misfits count little.
// The right-hand sides become those of the whole deviation rather than of a step, which lets blocks be summed.
FUNCTION void weigh_terms(Site site, OUT Pixels weighed, Pixels terms, Pixels nearby, Planes deviation) {
    GLOBAL const float* own = pixel(terms, site.x, site.y);
    GLOBAL const float* near = pixel(nearby, site.x, site.y);
    const float weight = 1.0f / (near[5] / (near[6] + 1e-6f) + 0.05f * own[5] / (own[6] + 1e-6f) + 1e-5f);
    const float du = AT(deviation, 0, site.x, site.y), dv = AT(deviation, 1, site.x, site.y);
    const float4 first = make4(own[0], own[1], own[2], own[3] + own[0] * du + own[1] * dv) * weight;
    const float4 second = make4((own[4] + own[1] * du + own[2] * dv) * weight, own[5], own[6], 0.0f);
    vstore8(join(first, second), 0, pixel(weighed, site.x, site.y));
}

// Steps from `prior` towards the deviation that weighed terms call for, held back by `stiffness`.
// A step counts half if it lowers the error by `significant` variances a sample, and hardly at all below that.
FUNCTION void solve_deviation(Site site, OUT Planes deviation, Planes prior, Pixels terms, float stiffness, float significant) {
    GLOBAL const float* term = terms.data + (wide)site.y * terms.stride + 8 * site.x;
    const float u = AT(prior, 0, site.x, site.y), v = AT(prior, 1, site.x, site.y);
    const float held = stiffness + 1e-3f * (term[0] + term[2]);
    const float xx = term[0] + held, xy = term[1], yy = term[2] + held;
    const float pull_x = term[3] - term[0] * u - xy * v, pull_y = term[4] - xy * u - term[2] * v;
    const float scale = 1.0f / (xx * yy - xy * xy);
    const float du = (yy * pull_x - xy * pull_y) * scale, dv = (xx * pull_y - xy * pull_x) * scale;
    const float gain = (term[0] * du * du + 2.0f * xy * du * dv + term[2] * dv * dv) / ((term[6] + 2.0f) * significant);
    const float trust = 1.0f - 1.0f / (1.0f + gain * gain);
    // Light near the largest float overflows the terms, and then says nothing.
    const bool sound = fabs(du) + fabs(dv) + trust < 1e4f;
    AT(deviation, 0, site.x, site.y) = sound ? u + du * trust : u;
    AT(deviation, 1, site.x, site.y) = sound ? v + dv * trust : v;
}
