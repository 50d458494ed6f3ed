// How well the two frames agree where a sampling reads them, and keeping their grain as strong as it is in each.
#pragma once

// A difference in tone. Where the beauty is cleaner there is no grain to keep, and patches would show in other layers.
#define FAINTEST_GRAIN 3e-4f

FUNCTION float4 proxy_tone(Pixels proxy, float x, float y, float knee, float scale) {
    const Cell cell = cell_at(x, y, proxy.width, proxy.height);
    GLOBAL const float* top = proxy.data + (wide)cell.top * proxy.stride;
    GLOBAL const float* bottom = proxy.data + (wide)cell.bottom * proxy.stride;
    const float4 upper = MIX(vload4(cell.left, top), vload4(cell.right, top), cell.across);
    const float4 lower = MIX(vload4(cell.left, bottom), vload4(cell.right, bottom), cell.across);
    return TONE(fmax(MIX(upper, lower, cell.down), all4(0.0f)), knee, scale);
}

// Four channels: the size of the difference in tone, its mean over the colours, the mean tone, and 0.
FUNCTION void compare_readings(Site site, Pixels compared, Pixels offsets, Pixels start, Pixels end, float knee, float scale) {
    const float x = (float)site.x, y = (float)site.y;
    const float4 at = vload4(site.x, pixel(offsets, 0, site.y)) + make4(x, y, x, y);
    const float4 a = proxy_tone(start, LANE(at, 0), LANE(at, 1), knee, scale), b = proxy_tone(end, LANE(at, 2), LANE(at, 3), knee, scale);
    vstore4(make4(sum4(fabs(a - b)), sum4(a - b), 0.5f * sum4(a + b), 0.0f) * (1.0f / 3), site.x, pixel(compared, 0, site.y));
}

FUNCTION float ramp(float value, float zero, float one) { return clamp((value - zero) / (one - zero), 0.0f, 1.0f); }

// Where the frames differ only by about their `grain`, a pixel reads one of them, which `turns` (from 0 to 1) chooses
// by its share. Where the grain also hides the picture's slopes, it reads a whole pixel. Either way no grain is averaged.
// `compared` is blurred. The third plane of `new_mix` says how far a pixel was changed so.
FUNCTION void steady_sampling(Site site, Pixels new_offsets, Planes new_mix, Pixels offsets, Planes mix, Pixels compared,
                              Planes turns, float grain) {
    const int x = site.x, y = site.y;
    GLOBAL const float* here = pixel(compared, x, y);
    const float only_grain = ramp(here[0], FAINTEST_GRAIN, 2.0f * FAINTEST_GRAIN) * ramp(here[0], 3.0f * grain, 2.0f * grain) *
                             ramp(fabs(here[1]), here[0] + 1e-9f, 0.7f * here[0]);
    const float slope = fabs(nearest_pixel(compared, x + 1, y)[2] - nearest_pixel(compared, x - 1, y)[2]) +
                        fabs(nearest_pixel(compared, x, y + 1)[2] - nearest_pixel(compared, x, y - 1)[2]);
    const float4 offset = vload4(0, pixel(offsets, x, y));
    const float4 whole = 0.5f * convert_float4(convert_int4(2.0f * offset + copysign(all4(0.5f), offset)));
    vstore4(MIX(offset, whole, only_grain * ramp(slope, 2.0f * grain, grain)), 0, pixel(new_offsets, x, y));
    const float share = AT(mix, 0, x, y);
    AT(new_mix, 0, x, y) = MIX(share, share > AT(turns, 0, x, y) ? 1.0f : 0.0f, only_grain);
    AT(new_mix, 1, x, y) = AT(mix, 1, x, y) * (1.0f - only_grain);
    AT(new_mix, 2, x, y) = only_grain;
}
