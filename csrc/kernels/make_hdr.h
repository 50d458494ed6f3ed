// What MakeHDR reads and writes. It works on 2x2 blocks of a view that puts the sensor's pattern in a standard pose.
#pragma once

// `pose` lists: the frame's x and y at the view's origin, whether the view is transposed, and whether it swaps red and
// blue. Outside the frame, the nearest pixel of the same kind stands in.
typedef struct {
    int x, y;
    bool inside;
} Posed;

FUNCTION int fold_by_tile(int at, int size) {
    const int folded = at < 0 ? at & (TILE - 1) : at >= size ? size - TILE + ((at - size) & (TILE - 1)) : at;
    return clamp(folded, 0, size - 1);
}

FUNCTION Posed posed(Offsets pose, int x, int y, Pixels frame) {
    const int across = pose.data[0] + (pose.data[2] ? y : x), down = pose.data[1] + (pose.data[2] ? x : y);
    const Posed at = {fold_by_tile(across, frame.width), fold_by_tile(down, frame.height),
                      across >= 0 && down >= 0 && across < frame.width && down < frame.height};
    return at;
}

FUNCTION float4 posed_colour(Offsets pose, float4 value) {
    return pose.data[3] ? make4(LANE(value, 2), LANE(value, 1), LANE(value, 0), LANE(value, 3)) : value;
}

// The mean colour of each 2x2 block, and in the last lane its mean square.
FUNCTION void block_moments(Site site, OUT Pixels moments, Pixels image) {
    float4 total = all4(0.0f), squares = total;
    UNROLL
    for (int corner = 0; corner < 4; ++corner) {
        const int x = min(2 * site.x + (corner & 1), image.width - 1);
        const int y = min(2 * site.y + corner / 2, image.height - 1);
        const float4 value = load_colour(pixel(image, x, y), image.channels);
        total += value;
        squares += value * value;
    }
    vstore4((total + make4(0.0f, 0.0f, 0.0f, sum4(squares))) * 0.25f, 0, pixel(moments, site.x, site.y));
}

// From smoothed moments: the inverse of the local contrast, the short exposure's noise in that unit, and the unit of
// corrections. That is the noise and, if `guessed` says that samples were missing, the picture's own contrast.
// So a clean, flat area stays exactly as it is.
FUNCTION void gauge_blocks(Site site, OUT Planes gauges, Pixels moments, float guessed, float toe, float shot, float read) {
    GLOBAL const float* mean = moments.data + (wide)site.y * moments.stride + 4 * site.x;
    const float detail = fmax(mean[3] - square(mean[0]) - square(mean[1]) - square(mean[2]), 0.0f) * (1.0f / 3);
    const float noise = encoded_variance(fmax(mean[0] + mean[1] + mean[2], 0.0f) * (1.0f / 3), toe, shot, read);
    const float unit = 1.0f / sqrt(detail + noise + 4e-6f);
    AT(gauges, 0, site.x, site.y) = unit;
    AT(gauges, 1, site.x, site.y) = sqrt(noise) * unit;
    AT(gauges, 2, site.x, site.y) = sqrt(guessed * detail + noise);
}

// 32 features for the block at (left, top) + site, in units of the local contrast so that exposure does not matter:
// four sharp pixels, their differences from the long exposure, their `kinds`, then noise, stillness and room to clip.
FUNCTION void describe_exposures(Site site, OUT Pixels features, int left, int top, Offsets pose, Pixels sharp,
                                 Pixels long_exposure, Pixels moments, Planes gauges, Planes stillness, Pixels kinds,
                                 float clip) {
    const int x = 2 * (left + site.x), y = 2 * (top + site.y);
    const Posed first = posed(pose, x, y, sharp);
    const float4 mean = vload4(0, pixel(moments, first.x / 2, first.y / 2));
    const float unit = AT(gauges, 0, first.x / 2, first.y / 2), noise = AT(gauges, 1, first.x / 2, first.y / 2);
    GLOBAL float* to = pixel(features, site.x, site.y);
    float4 differences[4];
    UNROLL
    for (int corner = 0; corner < 4; ++corner) {
        const Posed at = posed(pose, x + (corner & 1), y + corner / 2, sharp);
        const float4 brief = load_colour(pixel(sharp, at.x, at.y), sharp.channels);
        const float4 lasting = load_colour(pixel(long_exposure, at.x, at.y), sharp.channels);
        differences[corner] = clamp((fmin(lasting, all4(clip)) - fmin(brief, all4(clip))) * unit, all4(-4.0f), all4(4.0f));
        vstore4(posed_colour(pose, (brief - mean) * unit), 0, to + 3 * corner);
    }
    UNROLL
    for (int corner = 0; corner < 4; ++corner) vstore4(posed_colour(pose, differences[corner]), 0, to + 12 + 3 * corner);
    vstore4(vload4(0, pixel(kinds, (x / 2) & 1, (y / 2) & 1)), 0, to + 24);
    const float4 room = clamp((clip - mean) * (0.5f * unit), all4(-1.0f), all4(1.0f));
    const float least = fmin(LANE(room, 0), fmin(LANE(room, 1), LANE(room, 2)));
    const float most = fmax(LANE(room, 0), fmax(LANE(room, 1), LANE(room, 2)));
    const float still = AT(stillness, 0, first.x / 2, first.y / 2);
    vstore4(make4(2.0f * noise, 2.0f * still - 1.0f, 1.0f - least, 1.0f - most), 0, to + 28);
}

FUNCTION void store_corrected(GLOBAL float* to, GLOBAL const float* from, float4 change, int channels, float toe) {
    const float4 value = load_some(from, channels);
    if (channels == 1) change = all4((LANE(change, 0) + LANE(change, 1) + LANE(change, 2)) * (1.0f / 3));
    // A correction may keep a negative value, but not make one.
    store_some(decode(fmax(value + change, fmin(value, all4(0.0f))), toe), to, channels);
}

// Adds 12 corrections to each exposure's block, and decodes the sums.
FUNCTION void correct_exposures(Site site, Pixels corrections, int left, int top, Offsets pose, OUT Pixels new_sharp,
                                OUT Pixels new_long, Pixels sharp, Pixels long_exposure, Planes gauges, float clip,
                                float toe) {
    const int x = 2 * (left + site.x), y = 2 * (top + site.y), channels = sharp.channels;
    const Posed first = posed(pose, x, y, sharp);
    const float unit = AT(gauges, 2, first.x / 2, first.y / 2);
    UNROLL
    for (int corner = 0; corner < 4; ++corner) {
        const Posed at = posed(pose, x + (corner & 1), y + corner / 2, sharp);
        if (!at.inside) continue;
        GLOBAL const float* change = pixel(corrections, site.x, site.y) + 3 * corner;
        const float4 of_sharp = posed_colour(pose, load_some(change, 3)) * unit;
        const float4 of_long = posed_colour(pose, load_some(change + 12, 3)) * unit;
        GLOBAL const float* lasting = pixel(long_exposure, at.x, at.y);
        store_corrected(pixel(new_sharp, at.x, at.y), pixel(sharp, at.x, at.y), of_sharp, channels, toe);
        // What clipped must still read as clipped.
        store_corrected(pixel(new_long, at.x, at.y), lasting, load_some(lasting, channels) < clip ? of_long : all4(0.0f),
                        channels, toe);
    }
}
