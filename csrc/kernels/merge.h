// From a plate to a sharp HDR frame and a full-size long exposure.
#pragma once

#define TILE 4  // as in sensor/model.py

FUNCTION int tile_phase(int x, int y) { return (y & (TILE - 1)) * TILE + (x & (TILE - 1)); }

// A signed square root with a linear toe. It evens out shot noise, and interpolates edges as the eye weighs them.
FUNCTION float4 encode(float4 light, float toe) { return copysign(sqrt(fabs(light) + toe * toe) - toe, light); }
FUNCTION float4 decode(float4 value, float toe) { return value * (fabs(value) + 2.0f * toe); }

// The variance of an encoded `level`, for light whose variance is shot * light + read^2.
FUNCTION float encoded_variance(float level, float toe, float shot, float read) {
    return (shot * level * (level + 2.0f * toe) + square(read)) * (0.25f / square(level + toe));
}

// Brings both exposures to one scale, and encodes them. `gains` holds a factor for each pixel of the tile.
FUNCTION void level_plate(Site site, OUT Pixels levelled, Pixels plate, Planes gains, float black, float toe) {
    const float4 value = load_some(pixel(plate, site.x, site.y), levelled.channels);
    const float4 light = (value - black) * gains.data[tile_phase(site.x, site.y)];
    store_some(encode(light, toe), pixel(levelled, site.x, site.y), levelled.channels);
}

// A linear filter with its own taps for each pixel of the tile, evaluated at every `step`th pixel.
// `padded` has `margin` more pixels on each side. A one-channel image feeds every lane.
// Samples are first limited to `ceiling`. If `bounded`, the result stays within their range, so it cannot ring.
FUNCTION void filter_tiled(Site site, OUT Pixels result, Pixels padded, int margin, int step, Offsets offsets,
                           Pixels weights, float ceiling, int bounded) {
    const int x = site.x * step, y = site.y * step, phase = tile_phase(x, y);
    GLOBAL const float* centre = pixel(padded, x + margin, y + margin);
    GLOBAL const int* offset = offsets.data + phase * offsets.length;
    GLOBAL const float* weight = pixel(weights, 0, phase);
    float8 total = all8(0.0f), least = all8(3e38f), most = all8(-3e38f);
    for (int tap = 0; tap < offsets.length; tap += 2) {
        GLOBAL const float* first = centre + offset[tap];
        GLOBAL const float* second = centre + offset[tap + 1];
        float8 value = join(vload4(0, first), vload4(0, second));
        if (padded.channels == 1) value = SHUFFLE_HALVES(value, 0, 0, 0, 0);
        value = fmin(value, all8(ceiling));
        total += value * vload8(0, weight + 4 * tap);
        least = fmin(least, value);
        most = fmax(most, value);
    }
    float4 value = low(total) + high(total);
    if (bounded) value = clamp(value, fmin(low(least), high(least)), fmax(low(most), high(most)));
    store_some(value, pixel(result, site.x, site.y), result.channels);
}

// For each 2x2 block: the mean square of `drift`, the exposures' low-passed difference; that of their plain difference,
// which also holds the detail that interpolation misses; that of the change since `earlier`; and the mean level.
FUNCTION void compare_exposures(Site site, OUT Pixels energies, Pixels own, Pixels other, Pixels earlier, Pixels drift,
                                float clip) {
    const int channels = own.channels;
    float4 plain = all4(0.0f), change = plain, level = plain;
    UNROLL
    for (int corner = 0; corner < 4; ++corner) {
        const int x = min(2 * site.x + (corner & 1), own.width - 1), y = min(2 * site.y + corner / 2, own.height - 1);
        const float4 mine = load_some(pixel(own, x, y), channels), step = mine - load_some(pixel(earlier, x, y), channels);
        const float4 difference = fmin(mine, all4(clip)) - fmin(load_some(pixel(other, x, y), channels), all4(clip));
        plain += difference * difference;
        change += step * step;
        level += mine;
    }
    const float4 smooth = load_some(pixel(drift, site.x, site.y), drift.channels);
    const float4 sums = make4(sum4(smooth * smooth) * 4 * channels / drift.channels, sum4(plain), sum4(change), sum4(level));
    vstore4(sums * (0.25f / channels), 0, pixel(energies, site.x, site.y));
}

// The long exposure's share of the sharp frame for the roles of `fuse_exposures`: inverse-variance weights of noise,
// interpolation and blur. Noise is given in the light's units.
FUNCTION void weigh_exposures(Site site, OUT Planes trust, Pixels energies, float toe, float short_shot, float short_read,
                              float long_shot, float long_read) {
    GLOBAL const float* energy = energies.data + (wide)site.y * energies.stride + 4 * site.x;
    const float level = fmax(energy[3], 0.0f);
    const float short_noise = encoded_variance(level, toe, short_shot, short_read) + 1e-12f;
    const float long_noise = encoded_variance(level, toe, long_shot, long_read) + 1e-13f;
    const float noise = short_noise + long_noise;
    // Blur shows as drift, of which the low-pass leaves about a sixth, and only where the picture changes over a frame.
    const float blur = 6.0f * fmax(fmin(energy[0] - 0.6f * noise, energy[2] - noise), 0.0f);
    const float mismatch = fmax(energy[1] - noise, 0.0f);
    const float interpolated = mismatch + short_noise;
    AT(trust, 0, site.x, site.y) = short_noise / (noise + 2.0f * mismatch + blur);
    AT(trust, 1, site.x, site.y) = interpolated / (interpolated + long_noise + blur * (blur / interpolated));
    AT(trust, 2, site.x, site.y) = 1.0f;
}

// Mixes each pixel's own sample with the other exposure's estimate of it.
// `roles` gives each pixel of the tile the plane of `trust` that holds the long exposure's share of the sharp frame:
// 0 where its own sample is short, 1 where it is long, 2 where the short exposure never sees its colour.
FUNCTION void fuse_exposures(Site site, OUT Pixels sharp, OUT Pixels long_exposure, Pixels own, Pixels other, Planes trust,
                             Offsets roles, float clip) {
    const int x = site.x, y = site.y, channels = own.channels, role = roles.data[tile_phase(x, y)];
    const float4 mine = load_some(pixel(own, x, y), channels), theirs = load_some(pixel(other, x, y), channels);
    const float4 brief = role == 0 ? mine : theirs, lasting = role == 0 ? theirs : mine;
    // An interpolated long sample may stem from clipped neighbours, so there the short one has a say as well.
    const float4 brightest = role == 0 ? fmax(lasting, brief) : lasting;
    const float4 unclipped = clamp((clip - brightest) * (40.0f / clip), all4(0.0f), all4(1.0f));
    // A clipped sample still says that the light was at least that bright, as far as it is trusted.
    const float4 bound = role == 0 ? brief : fmax(brief, lasting);
    const float4 value = MIX(brief, MIX(bound, lasting, unclipped), AT(trust, role, x / 2, y / 2));
    store_some(value, pixel(sharp, x, y), channels);
    store_some(lasting, pixel(long_exposure, x, y), channels);
}

FUNCTION void decode_pixels(Site site, OUT Pixels light, Pixels encoded, float toe) {
    const float4 value = load_some(pixel(encoded, site.x, site.y), light.channels);
    store_some(decode(value, toe), pixel(light, site.x, site.y), light.channels);
}

// A channel that clipped in the short exposure too is unknown. Raising it to the brightest one avoids a colour cast.
FUNCTION void neutralise_highlights(Site site, OUT Pixels image, float clip) {
    GLOBAL float* value = pixel(image, site.x, site.y);
    const float brightest = fmax(value[0], fmax(value[1], value[2]));
    if (brightest < clip) return;
    for (int channel = 0; channel < 3; ++channel)
        if (value[channel] >= clip) value[channel] = brightest;
}
