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

// The first lane of each.
FUNCTION float4 lumas(const float4* tones) {
    return SHUFFLE_TWO(SHUFFLE_TWO(tones[0], tones[1], 0, 4, 0, 4), SHUFFLE_TWO(tones[2], tones[3], 0, 4, 0, 4), 0, 1, 4, 5);
}

FUNCTION float4 sizes(const float4* v) { return sums4(fabs(v[0]), fabs(v[1]), fabs(v[2]), fabs(v[3])); }

FUNCTION float4 signed_root(float4 value) { return 6.0f * value / sqrt(fabs(value) + 2e-3f); }

// 48 features for the block at (left, top) + site. The first is 0 where both frames show exactly the same, and soon 1
// where they do not. Seven more describe the block, and ten each of its pixels.
FUNCTION void describe_sampling(Site site, OUT Pixels features, int left, int top, Pixels offsets, Planes mix, Pixels start,
                                Pixels end, Planes forward, Planes backward, Sums from_start, Sums from_end, float time) {
    const int block_x = min(left + site.x, (mix.width - 1) / 2), block_y = min(top + site.y, (mix.height - 1) / 2);
    float4 places[4], gaps[4], starts[4], ends[4], differences[4], sums[4], slopes_x[4], slopes_y[4];
    wide areas[4], weights[2] = {1, 1};
    UNROLL
    for (int lane = 0; lane < 4; ++lane) {
        const int x = min(2 * block_x + (lane & 1), mix.width - 1), y = min(2 * block_y + lane / 2, mix.height - 1);
        const float4 offset = vload4(0, offsets.data + (wide)y * offsets.stride + 4 * x);
        places[lane] = offset + make4((float)x, (float)y, (float)x, (float)y);
        gaps[lane] = to_other_paths(offset, forward, backward, x, y);
        const Both both = read_both(start, end, places[lane]);
        starts[lane] = low(both.value), ends[lane] = high(both.value);
        differences[lane] = starts[lane] - ends[lane], sums[lane] = starts[lane] + ends[lane];
        slopes_x[lane] = low(both.slope_x) + high(both.slope_x), slopes_y[lane] = low(both.slope_y) + high(both.slope_y);
        const wide index = 4 * ((wide)y * mix.width + x);
        areas[lane] = from_start.data[index + 3] + from_end.data[index + 3];
        weights[0] += from_start.data[index], weights[1] += from_end.data[index];
    }

    GLOBAL float* to = pixel(features, site.x, site.y);
    const float4 costs = sizes(differences), roots = signed_root(costs), apart = sizes(gaps);
    float4 if_start_moved = all4(0.0f), if_end_moved = if_start_moved;
    if (any(apart > 0.5f)) {  // most paths agree, and cost nothing
        UNROLL
        for (int lane = 0; lane < 4; ++lane) {
            const float8 other = read_both(start, end, places[lane] + gaps[lane]).value;
            ends[lane] -= low(other), starts[lane] -= high(other);
        }
        if_start_moved = apart > 0.5f ? 2.0f * (signed_root(sizes(ends)) - roots) : all4(0.0f);
        if_end_moved = apart > 0.5f ? 2.0f * (signed_root(sizes(starts)) - roots) : all4(0.0f);
    }
    const float4 difference = lumas(differences), luma = lumas(sums), slope_x = lumas(slopes_x), slope_y = lumas(slopes_y);
    const float4 shift = 4.0f * difference / (slope_x * slope_x + slope_y * slope_y + difference * difference + 2e-4f);
    const float4 covered = make4((float)areas[0], (float)areas[1], (float)areas[2], (float)areas[3]);
    vstore4(roots - 0.5f, 2, to);
    vstore4(if_start_moved, 3, to);
    vstore4(if_end_moved, 4, to);
    vstore4(signed_root(difference), 5, to);
    vstore4(signed_root(luma - 0.25f * sum4(luma)), 6, to);
    vstore4(shift * slope_x, 7, to);
    vstore4(shift * slope_y, 8, to);
    vstore4(3.0f * apart / (apart + 3.0f), 9, to);
    vstore4(5.0f * (load_block(mix, 0, block_x, block_y) - time), 10, to);
    vstore4(fmin(covered * (1.0f / 2048), all4(7.0f)) - 4.0f, 11, to);

    const int x = 2 * block_x, y = 2 * block_y;
    const float4 here = vload4(0, pixel(offsets, x, y));
    const float4 across = vload4(0, nearest_pixel(offsets, x + 2, y)) - vload4(0, nearest_pixel(offsets, x - 1, y));
    const float4 down = vload4(0, nearest_pixel(offsets, x, y + 2)) - vload4(0, nearest_pixel(offsets, x, y - 1));
    const float cost = sum4(costs), speed = 0.3f * sum4(fabs(here)), lead = (float)(weights[1] - weights[0]);
    const float4 divisors = make4(cost + 0.004f, 1.0f, (float)(weights[1] + weights[0]), speed + 2.0f);
    vstore4(make4(cost, 4.0f * time - 2.0f, 2.0f * lead, speed - 2.0f) / divisors, 0, to);
    const float4 strain = 2.0f * (SHUFFLE_TWO(across, down, 2, 3, 6, 7) - SHUFFLE_TWO(across, down, 0, 1, 4, 5));
    vstore4(2.0f * strain / (fabs(strain) + 2.0f), 1, to);
}

// Applies 32 outputs from `first` on, times `gain`. For each pixel they are: four nudges of the offsets, how far each
// frame takes the other's path, and changes of the share and the softness. All fade out towards the frame that they alter.
FUNCTION void adjust_sampling(Site site, Pixels outputs, int left, int top, int first, float gain, OUT Pixels new_offsets,
                              OUT Planes new_mix, Pixels offsets, Planes mix, Planes forward, Planes backward, float time) {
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
