// The one full-size pass of an output frame. Eight lanes hold four channels of the start frame, then of the end frame.
#pragma once

// Four channels of the 4x4 pixels around a position in each frame, interpolated two ways.
typedef struct {
    float8 cubic, linear, least, most;
} Samples;

FUNCTION float8 load_pair(Pixels start, Pixels end, int4 corner, int column, int row, int channel, bool interior) {
    if (interior) {
        const int offset = column * start.channels + channel;
        return join(vload4(0, pixel(start, LANE(corner, 0), LANE(corner, 1)) + (wide)row * start.stride + offset),
                    vload4(0, pixel(end, LANE(corner, 2), LANE(corner, 3)) + (wide)row * start.stride + offset));
    }
    const int last_x = start.width - 1, last_y = start.height - 1, count = start.channels - channel;
    GLOBAL const float* a = pixel(start, clamp(LANE(corner, 0) + column, 0, last_x), clamp(LANE(corner, 1) + row, 0, last_y));
    GLOBAL const float* b = pixel(end, clamp(LANE(corner, 2) + column, 0, last_x), clamp(LANE(corner, 3) + row, 0, last_y));
    return join(load_some(a + channel, count), load_some(b + channel, count));
}

// `fraction` holds x and y past the corner in the first two lanes of each half.
FUNCTION Samples sample_pair(Pixels start, Pixels end, int4 corner, float8 fraction, int channel, bool interior, float a) {
    // Keys' cubic.
    const float8 f = fraction, g = 1.0f - f, lobes = a * f * g, ease = f * f * (3.0f - 2.0f * f);
    const float8 weights[4] = {lobes * g, 1.0f - ease - lobes * f, ease - lobes * g, lobes * f};
    const float8 across = SHUFFLE_HALVES(f, 0, 0, 0, 0), down = SHUFFLE_HALVES(f, 1, 1, 1, 1);
    Samples samples = {all8(0.0f), all8(0.0f), all8(0.0f), all8(0.0f)};
    UNROLL
    for (int row = 0; row < 4; ++row) {
        float8 taps[4], line = all8(0.0f);
        UNROLL
        for (int column = 0; column < 4; ++column) {
            taps[column] = load_pair(start, end, corner, column - 1, row - 1, channel, interior);
            const float8 term = taps[column] * SHUFFLE_HALVES(weights[column], 0, 0, 0, 0);
            line = column ? line + term : term;
        }
        const float8 term = line * SHUFFLE_HALVES(weights[row], 1, 1, 1, 1);
        samples.cubic = row ? samples.cubic + term : term;
        if (row == 1 || row == 2) {
            const float8 linear = MIX(taps[1], taps[2], across), least = fmin(taps[1], taps[2]), most = fmax(taps[1], taps[2]);
            samples.linear = row == 1 ? linear : MIX(samples.linear, linear, down);
            samples.least = row == 1 ? least : fmin(samples.least, least);
            samples.most = row == 1 ? most : fmax(samples.most, most);
        }
    }
    return samples;
}

// How much of the cubic each frame may use, from 0 to 1, before one of the first `guards` channels rings.
// The first `beauty` channels may pass their four nearest pixels a little, as real peaks do; a matte may not.
FUNCTION float8 safe_sharpness(Samples samples, int beauty, int guards, float tolerance) {
    const float8 lane = join(make4(0.0f, 1.0f, 2.0f, 3.0f), make4(0.0f, 1.0f, 2.0f, 3.0f));
    const float8 excess = samples.cubic - samples.linear;
    const float8 slack = fmin(samples.most - samples.least, fabs(samples.least)) * (lane < (float)beauty ? all8(tolerance) : all8(0.0f));
    const float8 room = (excess > 0.0f ? samples.most - samples.linear : samples.linear - samples.least) + slack;
    // The margin keeps rounding in a flat channel, such as a solid alpha, from softening the others.
    const float8 needed = fabs(excess) - 1e-6f * fabs(samples.linear);
    float8 sharpness = (needed > room) & (needed > 0.0f) & (lane < (float)guards) ? fmax(room / needed, all8(0.0f)) : all8(1.0f);
    sharpness = fmin(sharpness, SHUFFLE_HALVES(sharpness, 2, 3, 0, 1));
    return fmin(sharpness, SHUFFLE_HALVES(sharpness, 1, 0, 3, 2));
}

FUNCTION void blend_channels(GLOBAL float* result, Pixels start, Pixels end, int4 corner, float4 past, float share,
                             int beauty, bool interior, float a, float tolerance) {
    const float8 both = join(past, past);
    const float8 fraction = join(past, low(SHUFFLE_HALVES(both, 2, 3, 2, 3)));
    float8 sharpness = all8(1.0f);
    for (int channel = 0; channel < start.channels; channel += 4) {
        const Samples samples = sample_pair(start, end, corner, fraction, channel, interior, a);
        if (channel == 0) sharpness = safe_sharpness(samples, beauty, min(beauty + 1, start.channels), tolerance);
        // Where the four nearest pixels agree, rounding alone could otherwise lift an alpha over 1.
        const float8 excess = samples.cubic - samples.linear;
        const float8 value = samples.linear + (fabs(excess) > 1e-6f * fabs(samples.linear) ? excess * sharpness : all8(0.0f));
        store_some(MIX(low(value), high(value), share), result + channel, start.channels - channel);
    }
}

// Samples both frames where `offsets` says, and mixes them by `shares`: one set of weights for every channel.
// Both are on the half-size grid. Offsets are in its pixels, as (start x, start y, end x, end y).
FUNCTION void blend_frames(Site site, Pixels result, Pixels start, Pixels end, Pixels offsets, Planes shares,
                           int beauty, float a, float tolerance) {
    const int left = max((site.x - 1) >> 1, 0), right = min((site.x + 1) >> 1, offsets.width - 1);
    const int top = max((site.y - 1) >> 1, 0), bottom = min((site.y + 1) >> 1, offsets.height - 1);
    const Cell cell = {left, right, top, bottom, site.x & 1 ? 0.25f : 0.75f, site.y & 1 ? 0.25f : 0.75f};
    const float4 upper = MIX(vload4(0, pixel(offsets, left, top)), vload4(0, pixel(offsets, right, top)), cell.across);
    const float4 lower = MIX(vload4(0, pixel(offsets, left, bottom)), vload4(0, pixel(offsets, right, bottom)), cell.across);
    const float4 here = make4((float)site.x, (float)site.y, (float)site.x, (float)site.y);
    const float4 position = here + 2.0f * MIX(upper, lower, cell.down);
    const float4 last = make4(start.width - 1.0f, start.height - 1.0f, start.width - 1.0f, start.height - 1.0f);
    const float4 held = clamp(position, all4(0.0f), last);
    const int4 corner = convert_int4(held);
    const float4 past = held - convert_float4(corner);
    float share = sample_plane(shares, 0, cell);

    GLOBAL float* to = pixel(result, site.x, site.y);
    // Loads run up to three floats past a pixel, so the interior ends three columns early.
    if (!any((position < 1.0f) | (position >= last - make4(4.0f, 1.0f, 4.0f, 1.0f)))) {
        blend_channels(to, start, end, corner, past, share, beauty, true, a, tolerance);
        return;
    }
    // A frame gives way as its position leaves the picture, so that its border is never smeared.
    const float4 outside = fabs(position - held);
    const float start_seen = (1.0f - share + 1e-3f) / square(1.0f + square(LANE(outside, 0) + LANE(outside, 1)) * 8.0f);
    const float end_seen = (share + 1e-3f) / square(1.0f + square(LANE(outside, 2) + LANE(outside, 3)) * 8.0f);
    if (sum4(outside) > 0.0f) share = end_seen / (start_seen + end_seen + 1e-30f);
    blend_channels(to, start, end, corner, past, share, beauty, false, a, tolerance);
}
