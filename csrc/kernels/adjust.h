// What the networks that adjust a sampling read and write. A site is a 2x2 block of the sampling's grid.
#pragma once

// As in training/differentiable.py.
#define FARTHEST_NUDGE 4.0f
#define CRISPEST -0.1f
#define SOFTEST 0.33f
#define FREE_SHARE 0.2f
#define PATHS_AGREE 1.0f

// Where each frame would be read if it followed the other frame's path, less where it is read.
FUNCTION float4 to_other_paths(float4 offset, Planes forward, Planes backward, int x, int y) {
    const float4 last = make4(forward.width - 1.0f, forward.height - 1.0f, forward.width - 1.0f, forward.height - 1.0f);
    const int4 at = convert_int4(clamp(offset + make4(x + 0.5f, y + 0.5f, x + 0.5f, y + 0.5f), all4(0.0f), last));
    const float u = LANE(offset, 2) - LANE(offset, 0), v = LANE(offset, 3) - LANE(offset, 1);
    return make4(AT(backward, 0, LANE(at, 2), LANE(at, 3)) + u, AT(backward, 1, LANE(at, 2), LANE(at, 3)) + v,
                 AT(forward, 0, LANE(at, 0), LANE(at, 1)) - u, AT(forward, 1, LANE(at, 0), LANE(at, 1)) - v);
}

typedef struct {
    float4 tone;
    float slope_x, slope_y;  // of the luma
} Tone;

// Tones have four channels, and a spare row and column beyond them.
FUNCTION Tone tone_at(Pixels tones, float x, float y) {
    const Cell cell = cell_at(x, y, tones.width, tones.height);
    GLOBAL const float* corner = tones.data + (wide)cell.top * tones.stride + 4 * cell.left;
    const float8 upper = vload8(0, corner), drop = vload8(0, corner + tones.stride) - upper, line = upper + drop * cell.down;
    const float4 rise = high(line) - low(line);
    const Tone tone = {low(line) + rise * cell.across, LANE(rise, 0), MIX(LANE(drop, 0), LANE(drop, 4), cell.across)};
    return tone;
}

FUNCTION float4 signed_root(float4 value) { return 6.0f * value / sqrt(fabs(value) + 2e-3f); }

// 48 features for the block at (left, top) + site. The first is 0 where both frames show exactly the same, and soon 1
// where they do not. Seven more describe the block, and ten each of its pixels.
FUNCTION void describe_sampling(Site site, Pixels features, int left, int top, Pixels offsets, Planes mix, Pixels start,
                                Pixels end, Planes forward, Planes backward, Sums from_start, Sums from_end, float time) {
    const int block_x = min(left + site.x, (mix.width - 1) / 2), block_y = min(top + site.y, (mix.height - 1) / 2);
    float lanes[10][4], ranks[2] = {1.0f, 1.0f};
    UNROLL
    for (int lane = 0; lane < 4; ++lane) {
        const int x = min(2 * block_x + (lane & 1), mix.width - 1), y = min(2 * block_y + lane / 2, mix.height - 1);
        const float4 offset = vload4(0, offsets.data + (wide)y * offsets.stride + 4 * x);
        const float4 at = offset + make4((float)x, (float)y, (float)x, (float)y);
        const float4 gap = to_other_paths(offset, forward, backward, x, y), other = at + gap;
        const Tone a = tone_at(start, LANE(at, 0), LANE(at, 1)), b = tone_at(end, LANE(at, 2), LANE(at, 3));
        const float cost = sum4(fabs(a.tone - b.tone)), apart = sum4(fabs(gap));
        const bool differs = apart > 0.5f;  // most do not, and cost nothing
        lanes[0][lane] = cost;
        lanes[1][lane] = differs ? sum4(fabs(tone_at(start, LANE(other, 0), LANE(other, 1)).tone - b.tone)) : cost;
        lanes[2][lane] = differs ? sum4(fabs(tone_at(end, LANE(other, 2), LANE(other, 3)).tone - a.tone)) : cost;
        lanes[3][lane] = LANE(a.tone, 0) - LANE(b.tone, 0);
        lanes[4][lane] = LANE(a.tone, 0) + LANE(b.tone, 0);
        lanes[5][lane] = a.slope_x + b.slope_x;
        lanes[6][lane] = a.slope_y + b.slope_y;
        lanes[7][lane] = apart;
        lanes[8][lane] = AT(mix, 0, x, y);
        const wide index = 4 * ((wide)y * mix.width + x);
        lanes[9][lane] = (float)(from_start.data[index + 3] + from_end.data[index + 3]);
        ranks[0] += (float)from_start.data[index];
        ranks[1] += (float)from_end.data[index];
    }

    GLOBAL float* to = pixel(features, site.x, site.y);
    const float4 costs = vload4(0, lanes[0]), roots = signed_root(costs), difference = vload4(0, lanes[3]);
    const float4 luma = vload4(0, lanes[4]), slope_x = vload4(0, lanes[5]), slope_y = vload4(0, lanes[6]);
    const float4 shift = 4.0f * difference / (slope_x * slope_x + slope_y * slope_y + difference * difference + 2e-4f);
    const float4 apart = vload4(0, lanes[7]);
    vstore4(roots - 0.5f, 2, to);
    vstore4(2.0f * (signed_root(vload4(0, lanes[1])) - roots), 3, to);
    vstore4(2.0f * (signed_root(vload4(0, lanes[2])) - roots), 4, to);
    vstore4(signed_root(difference), 5, to);
    vstore4(signed_root(luma - 0.25f * sum4(luma)), 6, to);
    vstore4(shift * slope_x, 7, to);
    vstore4(shift * slope_y, 8, to);
    vstore4(3.0f * apart / (apart + 3.0f), 9, to);
    vstore4(5.0f * (vload4(0, lanes[8]) - time), 10, to);
    vstore4(fmin(vload4(0, lanes[9]) * (1.0f / 2048), all4(7.0f)) - 4.0f, 11, to);

    const int x = 2 * block_x, y = 2 * block_y;
    const float4 here = vload4(0, pixel(offsets, x, y));
    const float4 across = vload4(0, nearest_pixel(offsets, x + 2, y)) - vload4(0, nearest_pixel(offsets, x - 1, y));
    const float4 down = vload4(0, nearest_pixel(offsets, x, y + 2)) - vload4(0, nearest_pixel(offsets, x, y - 1));
    to[0] = sum4(costs) / (sum4(costs) + 0.004f);
    to[1] = 4.0f * time - 2.0f;
    to[2] = 2.0f * (ranks[1] - ranks[0]) / (ranks[1] + ranks[0]);
    to[3] = saturated(0.3f * sum4(fabs(here))) - 1.0f;
    UNROLL
    for (int axis = 0; axis < 2; ++axis) {
        to[4 + axis] = saturated(2.0f * (LANE(across, 2 + axis) - LANE(across, axis)));
        to[6 + axis] = saturated(2.0f * (LANE(down, 2 + axis) - LANE(down, axis)));
    }
}

// Applies 32 outputs from `first` on, times `gain`. For each pixel they are: four nudges of the offsets, how far each
// frame takes the other's path, and changes of the share and the softness. All fade out towards the frame that they alter.
FUNCTION void adjust_sampling(Site site, Pixels outputs, int left, int top, int first, float gain, Pixels new_offsets,
                              Planes new_mix, Pixels offsets, Planes mix, Planes forward, Planes backward, float time) {
    const float4 fade = 2.0f * make4(time, time, 1.0f - time, 1.0f - time);
    const float between = time * (1.0f - time);
    UNROLL
    for (int lane = 0; lane < 4; ++lane) {
        const int x = 2 * (left + site.x) + (lane & 1), y = 2 * (top + site.y) + lane / 2;
        if (x >= mix.width || y >= mix.height) continue;
        const float8 change = vload8(lane, pixel(outputs, site.x, site.y) + first) * gain;
        const float4 offset = vload4(0, pixel(offsets, x, y));
        const float4 taken = make4(LANE(change, 4), LANE(change, 4), LANE(change, 5), LANE(change, 5)) * fade;
        const float4 nudge = clamp(low(change) * fade, all4(-FARTHEST_NUDGE), all4(FARTHEST_NUDGE));
        const float4 gap = to_other_paths(offset, forward, backward, x, y);
        vstore4(offset + nudge + clamp(taken, all4(-1.0f), all4(1.0f)) * gap, 0, pixel(new_offsets, x, y));
        // Where both frames' paths agree nothing is hidden, so what only one frame shows, such as a flash, must fade.
        const float leeway = FREE_SHARE + 4.0f * fmax(sum4(fabs(gap)) - PATHS_AGREE, 0.0f);
        const float more_share = between * clamp(2.0f * LANE(change, 6), -leeway, leeway);
        AT(new_mix, 0, x, y) = clamp(AT(mix, 0, x, y) + more_share, 0.0f, 1.0f);
        AT(new_mix, 1, x, y) = clamp(AT(mix, 1, x, y) + between * LANE(change, 7), CRISPEST, SOFTEST);
    }
}
