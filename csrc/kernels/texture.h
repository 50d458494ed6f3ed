// How well the two frames agree where a sampling reads them, and keeping their grain as strong as it is in each.
#pragma once

// A difference in tone. Where the beauty is cleaner there is no grain to keep, and patches would show in other layers.
#define FAINTEST_GRAIN 3e-4f

// Four channels: the size of the difference in tone, its mean over the colours, the mean tone, and 0.
FUNCTION void compare_readings(Site site, OUT Pixels compared, Pixels offsets, Pixels start, Pixels end, float knee, float scale) {
    const float x = (float)site.x, y = (float)site.y;
    const float4 at = vload4(site.x, pixel(offsets, 0, site.y)) + make4(x, y, x, y);
    const float8 tones = TONE(fmax(read_both(start, end, at).value, all8(0.0f)), knee, scale);
    const float4 a = low(tones), b = high(tones);
    vstore4(sums4(fabs(a - b), a - b, 0.5f * (a + b), all4(0.0f)) * (1.0f / 3), site.x, pixel(compared, 0, site.y));
}

// Where the frames differ only by about their `grain`, a pixel reads one of them, which `turns` (from 0 to 1) chooses
// by its share. Where the grain also hides the picture's slopes, it reads a whole pixel. Either way no grain is averaged.
// `compared` is blurred. The third plane of `new_mix` says how far a pixel was changed so.
FUNCTION void steady_sampling(Site site, OUT Pixels new_offsets, OUT Planes new_mix, Pixels offsets, Planes mix, Pixels compared,
                              Planes turns, float grain) {
    const int x = site.x, y = site.y;
    GLOBAL const float* here = pixel(compared, x, y);
    const float slope = fabs(nearest_pixel(compared, x + 1, y)[2] - nearest_pixel(compared, x - 1, y)[2]) +
                        fabs(nearest_pixel(compared, x, y + 1)[2] - nearest_pixel(compared, x, y - 1)[2]);
    // Four ramps: the difference is not too faint, not too strong and not of one sign; and the picture is flat.
    const float4 values = make4(here[0], here[0], fabs(here[1]), slope);
    const float4 zeros = make4(FAINTEST_GRAIN, 3.0f * grain, here[0] + 1e-9f, 2.0f * grain);
    const float4 ones = make4(2.0f * FAINTEST_GRAIN, 2.0f * grain, 0.7f * here[0], grain);
    const float4 ramps = clamp((values - zeros) / (ones - zeros), all4(0.0f), all4(1.0f));
    const float only_grain = LANE(ramps, 0) * LANE(ramps, 1) * LANE(ramps, 2);
    const float4 offset = vload4(0, pixel(offsets, x, y));
    const float4 whole = 0.5f * convert_float4(convert_int4(2.0f * offset + copysign(all4(0.5f), offset)));
    vstore4(MIX(offset, whole, only_grain * LANE(ramps, 3)), 0, pixel(new_offsets, x, y));
    const float share = AT(mix, 0, x, y);
    AT(new_mix, 0, x, y) = MIX(share, share > AT(turns, 0, x, y) ? 1.0f : 0.0f, only_grain);
    AT(new_mix, 1, x, y) = AT(mix, 1, x, y) * (1.0f - only_grain);
    AT(new_mix, 2, x, y) = only_grain;
}
