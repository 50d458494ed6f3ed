// The one full-size pass of an output frame. Eight lanes hold four channels of the start frame, then of the end frame.
#pragma once

#define OVERSHOOT 0.25f  // how far the beauty may pass its four nearest pixels, as a share of their range or level
#define TEAR 3.0f        // half-size pixels between neighbours' offsets

// Where and how an output pixel reads both frames. Lanes are (start x, start y, end x, end y).
typedef struct {
    int4 corner;
    float4 past;       // how far the position lies past that pixel
    float4 curvature;  // how much of the second difference is added to the linear interpolation
    float share;       // the end frame's
    bool interior;     // every load lies inside the frame
} Reading;

// Four channels of the 4x4 pixels around a position in each frame, interpolated two ways, and the nearest four's range.
typedef struct {
    float8 cubic, linear, least, most;
} Samples;

FUNCTION Reading reading_at(float4 position, float share, float softness, float crispness, Pixels frame) {
    const float4 last = make4(frame.width - 1.0f, frame.height - 1.0f, frame.width - 1.0f, frame.height - 1.0f);
    const float4 held = clamp(position, all4(0.0f), last);
    const int4 corner = convert_int4(held);
    const float4 past = held - convert_float4(corner);
    // Loads run up to three floats past a pixel, so the interior ends three columns early.
    const bool interior = !any((held < 1.0f) | (held >= last - make4(4.0f, 1.0f, 4.0f, 1.0f)));
    Reading reading = {corner, past, softness - crispness * past * (1.0f - past), share, interior};
    if (interior) return reading;

    // A frame gives way as its position leaves the picture, so that its border is never smeared.
    const float4 outside = fabs(position - held);
    const float start_seen = (1.001f - share) / square(1.0f + square(LANE(outside, 0) + LANE(outside, 1)) * 8.0f);
    const float end_seen = (share + 0.001f) / square(1.0f + square(LANE(outside, 2) + LANE(outside, 3)) * 8.0f);
    if (sum4(outside) > 0.0f) reading.share = end_seen / (start_seen + end_seen + 1e-30f);
    return reading;
}

FUNCTION float8 load_pair(Pixels start, Pixels end, int4 corner, int column, int row, int channel, bool interior) {
    if (interior) {
        const wide offset = (wide)row * start.stride + column * start.channels + channel;
        return join(vload4(0, pixel(start, LANE(corner, 0), LANE(corner, 1)) + offset),
                    vload4(0, pixel(end, LANE(corner, 2), LANE(corner, 3)) + offset));
    }
    GLOBAL const float* first = nearest_pixel(start, LANE(corner, 0) + column, LANE(corner, 1) + row);
    GLOBAL const float* second = nearest_pixel(end, LANE(corner, 2) + column, LANE(corner, 3) + row);
    return join(load_some(first + channel, start.channels - channel), load_some(second + channel, start.channels - channel));
}

FUNCTION Samples sample_pair(Pixels start, Pixels end, const Reading* reading, int channel, bool interior) {
    const float8 past = by_frame(reading->past), curvature = by_frame(reading->curvature);
    const float8 after = curvature * past, before = curvature - after;
    const float8 third = past + before - 2.0f * after;
    const float8 weights[4] = {before, 1.0f - curvature - third, third, after};
    const float8 across = SHUFFLE_HALVES(past, 0, 0, 0, 0), down = SHUFFLE_HALVES(past, 1, 1, 1, 1);
    Samples samples = {all8(0.0f), all8(0.0f), all8(0.0f), all8(0.0f)};
    UNROLL
    for (int row = 0; row < 4; ++row) {
        float8 taps[4], line = all8(0.0f);
        UNROLL
        for (int column = 0; column < 4; ++column) {
            taps[column] = load_pair(start, end, reading->corner, column - 1, row - 1, channel, interior);
            const float8 term = taps[column] * SHUFFLE_HALVES(weights[column], 0, 0, 0, 0);
            line = column ? line + term : term;
        }
        const float8 term = line * SHUFFLE_HALVES(weights[row], 1, 1, 1, 1);
        samples.cubic = row ? samples.cubic + term : term;
        if (row == 1 || row == 2) {
            const float8 linear = MIX(taps[1], taps[2], across);
            const float8 least = fmin(taps[1], taps[2]), most = fmax(taps[1], taps[2]);
            samples.linear = row == 1 ? linear : MIX(samples.linear, linear, down);
            samples.least = row == 1 ? least : fmin(samples.least, least);
            samples.most = row == 1 ? most : fmax(samples.most, most);
        }
    }
    return samples;
}

// What the cubic adds, less what is only rounding: that could lift a solid alpha over 1, or soften the other channels.
FUNCTION float8 cubic_excess(const Samples* samples) {
    const float8 excess = samples->cubic - samples->linear;
    return fabs(excess) > 1e-6f * fabs(samples->linear) ? excess : all8(0.0f);
}

// How much of that excess each frame may use, from 0 to 1, before the beauty or the channel after it rings.
// The beauty may pass its four nearest pixels a little, as real peaks do; a matte may not.
FUNCTION float8 safe_sharpness(const Samples* samples, int beauty, int channels) {
    const float8 lane = join(make4(0.0f, 1.0f, 2.0f, 3.0f), make4(0.0f, 1.0f, 2.0f, 3.0f));
    const float8 excess = cubic_excess(samples), needed = fabs(excess);
    const float8 overshoot = lane < (float)beauty ? all8(OVERSHOOT) : all8(0.0f);
    const float8 spread = samples->most - samples->least, level = fabs(samples->least);
    // Beside a highlight there is next to no slack, or it would show as a dark ring.
    const float8 slack = fmin(spread, level * fmin(4.0f * level / (spread + 1e-30f), all8(1.0f))) * overshoot;
    const float8 range = excess > 0.0f ? samples->most - samples->linear : samples->linear - samples->least;
    const float8 room = fmax(range + slack, all8(0.0f)) * 0.9999f;  // so that rounding stays inside
    float8 sharpness = ((needed > room) & (lane < (float)min(beauty + 1, channels))) ? room / needed : all8(1.0f);
    sharpness = fmin(sharpness, SHUFFLE_HALVES(sharpness, 2, 3, 0, 1));
    return fmin(sharpness, SHUFFLE_HALVES(sharpness, 1, 0, 3, 2));
}

// A quarter of the way from one site's offsets and mix to another's. Across a tear, offsets in between would read
// things that belong to neither side.
FUNCTION float8 towards(float8 nearest, float8 other) {
    const float8 change = other - nearest;
    return any(fabs(low(change)) > TEAR) ? join(low(nearest), high(nearest + change * 0.25f)) : nearest + change * 0.25f;
}

// The readings of RUN pixels of a row. `mix` holds the end frame's share, and a softness that adds that much of the
// second difference along each axis. Both are on the half-size grid. Offsets are in its pixels, as (start x, start y,
// end x, end y). A crispness of 0.5 gives Keys' cubic, which dulls fine detail between pixels.
FUNCTION void read_run(Reading* readings, Site site, Pixels frame, Pixels offsets, Planes mix, float crispness) {
    const int row = site.y / 2, beside = clamp(row + 2 * (site.y & 1) - 1, 0, offsets.height - 1);
    float8 columns[RUN / 2 + 2];
    for (int index = 0; index < RUN / 2 + 2; ++index) {
        const int x = clamp(site.x / 2 + index - 1, 0, offsets.width - 1);
        const float4 own = make4(AT(mix, 0, x, row), AT(mix, 1, x, row), 0.0f, 0.0f);
        const float4 other = make4(AT(mix, 0, x, beside), AT(mix, 1, x, beside), 0.0f, 0.0f);
        columns[index] = towards(join(vload4(0, pixel(offsets, x, row)), own), join(vload4(0, pixel(offsets, x, beside)), other));
    }

    float4 place = make4((float)site.x, (float)site.y, (float)site.x, (float)site.y);
    UNROLL
    for (int index = 0; index < RUN; ++index, place += make4(1.0f, 0.0f, 1.0f, 0.0f)) {
        const float8 here = towards(columns[index / 2 + 1], columns[index / 2 + 2 * (index & 1)]);
        readings[index] = reading_at(place + 2.0f * low(here), LANE(here, 4), LANE(here, 5), crispness, frame);
    }
}

// Where each pixel reads the start frame and the end frame, and the end frame's share: five channels.
FUNCTION void list_readings(Site site, OUT Pixels listed, Pixels offsets, Planes mix) {
    const int count = min(RUN, listed.width - site.x);
    Reading readings[RUN];
    read_run(readings, site, listed, offsets, mix, 0.0f);
    for (int index = 0; index < count; ++index) {
        GLOBAL float* to = pixel(listed, site.x + index, site.y);
        vstore4(convert_float4(readings[index].corner) + readings[index].past, 0, to);
        to[4] = readings[index].share;
    }
}

// Step by step, so that the processor can overlap the pixels. All three images have so many `channels`.
FUNCTION void blend_run(Site site, Pixels result, Pixels start, Pixels end, const Reading* readings, int count, int beauty,
                        int channels) {
    result.channels = start.channels = end.channels = channels;
    end.stride = start.stride;
    for (int index = 0; index < count; index += max(16 / channels, 1)) {  // a cache line apart
        EXPECT(pixel(start, LANE(readings[index].corner, 0), LANE(readings[index].corner, 1) + ROWS_AHEAD));
        EXPECT(pixel(end, LANE(readings[index].corner, 2), LANE(readings[index].corner, 3) + ROWS_AHEAD));
    }
    float8 sharpness[RUN];
    for (int channel = 0; channel < channels; channel += 4) {
        Samples samples[RUN];
        for (int index = 0; index < count; ++index)
            samples[index] = readings[index].interior ? sample_pair(start, end, readings + index, channel, true)
                                                      : sample_pair(start, end, readings + index, channel, false);
        for (int index = 0; index < count && channel == 0; ++index)
            sharpness[index] = safe_sharpness(samples + index, beauty, channels);
        for (int index = 0; index < count; ++index) {
            const float8 value = samples[index].linear + cubic_excess(samples + index) * sharpness[index];
            const float4 mixed = MIX(low(value), high(value), readings[index].share);
            store_some(mixed, pixel(result, site.x + index, site.y) + channel, channels - channel);
        }
    }
}

// Samples both frames, and mixes them with one set of weights for every channel. A site is RUN pixels of a row.
FUNCTION void blend_frames(Site site, OUT Pixels result, Pixels start, Pixels end, Pixels offsets, Planes mix, float crispness,
                           int beauty) {
    const int count = min(RUN, result.width - site.x);
    Reading readings[RUN];
    read_run(readings, site, start, offsets, mix, crispness);
    // As constants, the usual counts save most of the arithmetic on addresses.
    if (start.channels == 3) blend_run(site, result, start, end, readings, count, beauty, 3);
    else if (start.channels == 4) blend_run(site, result, start, end, readings, count, beauty, 4);
    else blend_run(site, result, start, end, readings, count, beauty, start.channels);
}
