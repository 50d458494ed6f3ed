// Motion from blur.
#pragma once

#define BLUR_TOE 0.3f  // of the clip level; below it, residuals stop counting for more as the light falls

FUNCTION float4 unclipped(Pixels image, int x, int y) { return fmin(vload4(0, nearest_pixel(image, x, y)), all4(1.0f)); }

// Blurs `sharp` along `velocity + deviation`, compares that with the long exposure, and sums for each block the
// Gauss-Newton terms in the deviation: Jxx, Jxy, Jyy, Jx r, Jy r, r r, and the number of unclipped samples.
// Velocities are in pixels a frame. The exposure is centred on `middle` and lasts `duration` frames; `ratio` copies
// of the sharp exposure fill it. Residuals are relative to the square root of the light, as shot noise is.
// If `sparse`, only a chequerboard of the pixels is read.
FUNCTION void reblur_blocks(Site site, Pixels terms, Pixels sharp, Pixels long_exposure, Planes velocity,
                            Planes deviation, float middle, float duration, float ratio, int sparse) {
    float4 xx = all4(0.0f), xy = xx, yy = xx, xr = xx, yr = xx, rr = xx, count = xx;
    const float4 colour = make4(1.0f, 1.0f, 1.0f, 0.0f);
    const float du = AT(deviation, 0, site.x, site.y), dv = AT(deviation, 1, site.x, site.y);
    const int end_x = min(BLOCK * (site.x + 1), sharp.width), end_y = min(BLOCK * (site.y + 1), sharp.height);
    for (int y = BLOCK * site.y; y < end_y; ++y) {
        for (int x = BLOCK * site.x + (y & sparse); x < end_x; x += 1 + sparse) {
            const float4 seen = vload4(0, pixel(long_exposure, x, y));
            const float4 usable = seen < 1.0f ? colour : all4(0.0f);
            const float u = AT(velocity, 0, x, y) + du, v = AT(velocity, 1, x, y) + dv;
            const float start = middle - 0.5f * duration;
            if (sum4(usable) == 0.0f || !inside(x - u * start, y - v * start, sharp.width, sharp.height)) continue;

            const int samples = (int)fmin((fabs(u) + fabs(v)) * duration * 0.7f + 2.0f, fmin(ratio + 0.5f, 12.0f));
            // This spacing gives the samples, with the sharp exposure's own blur, the long exposure's variance.
            const float spacing = duration * sqrt((1.0f - 1.0f / square(ratio)) / (samples * samples - 1.0f));
            float4 blurred = all4(0.0f), along_x = blurred, along_y = blurred;
            float soft_x = 0.0f, soft_y = 0.0f;  // the variance that bilinear sampling adds
            for (int index = 0; index < samples; ++index) {
                const float time = middle + spacing * (index - 0.5f * (samples - 1));
                const Cell cell = cell_at(x - u * time, y - v * time, sharp.width, sharp.height);
                const float4 a = vload4(0, pixel(sharp, cell.left, cell.top));
                const float4 c = vload4(0, pixel(sharp, cell.left, cell.bottom));
                const float4 upper_slope = vload4(0, pixel(sharp, cell.right, cell.top)) - a;
                const float4 lower_slope = vload4(0, pixel(sharp, cell.right, cell.bottom)) - c;
                const float4 upper = a + upper_slope * cell.across, slope_y = c + lower_slope * cell.across - upper;
                blurred += upper + slope_y * cell.down;
                along_x -= MIX(upper_slope, lower_slope, cell.down) * time;
                along_y -= slope_y * time;
                soft_x += cell.across * (1.0f - cell.across);
                soft_y += cell.down * (1.0f - cell.down);
            }
            // The long exposure is softened as much, or the difference would pass for slower motion.
            const float4 light = fmin(seen, all4(1.0f)), level = fabs(light);
            const float4 beside = unclipped(long_exposure, x - 1, y) + unclipped(long_exposure, x + 1, y);
            const float4 above = unclipped(long_exposure, x, y - 1) + unclipped(long_exposure, x, y + 1);
            const float4 softened = light * (samples - soft_x - soft_y) + 0.5f * (beside * soft_x + above * soft_y);
            const float4 residual = softened - blurred;
            const float4 weight = usable / ((level + fabs(blurred) * (1.0f / samples) + BLUR_TOE) * (float)(samples * samples));
            xx += weight * along_x * along_x;
            xy += weight * along_x * along_y;
            yy += weight * along_y * along_y;
            xr += weight * along_x * residual;
            yr += weight * along_y * residual;
            rr += weight * residual * residual;
            count += usable;
        }
    }
    const float4 first = make4(sum4(xx), sum4(xy), sum4(yy), sum4(xr));
    vstore8(join(first, make4(sum4(yr), sum4(rr), sum4(count), 0.0f)), 0, pixel(terms, site.x, site.y));
}

// Weighs a block's terms by the inverse of the residual's variance there and `nearby`, so that misfits count little.
// The right-hand sides become those of the whole deviation rather than of a step, which lets blocks be summed.
FUNCTION void weigh_terms(Site site, Pixels weighed, Pixels terms, Pixels nearby, Planes deviation) {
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
FUNCTION void solve_deviation(Site site, Planes deviation, Planes prior, Pixels terms, float stiffness, float significant) {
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
