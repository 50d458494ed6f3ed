// Motion from blur.
#pragma once

#define BLOCK 4  // as in motion/blocks.py

// Blurs `sharp` along `velocity + deviation`, compares that with the long exposure, and sums for each block the
// Gauss-Newton terms in the deviation: Jxx, Jxy, Jyy, Jx r, Jy r, r r, and the number of unclipped samples.
// Velocities are in pixels a frame. The exposure is centred on `middle` and lasts `duration` frames; `ratio` copies
// of the sharp exposure fill it. Residuals are relative to the square root of the light, as shot noise is.
FUNCTION void reblur_blocks(Site site, Pixels terms, Pixels sharp, Pixels long_exposure, Planes velocity,
                            Planes deviation, float middle, float duration, float ratio, float toe, int sparse) {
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
            }
            const float4 level = fabs(fmin(seen, all4(1.0f))), residual = fmin(seen, all4(1.0f)) * (float)samples - blurred;
            const float4 weight = usable / ((level + fabs(blurred) * (1.0f / samples) + toe) * (float)(samples * samples));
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
