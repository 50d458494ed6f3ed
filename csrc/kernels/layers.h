// Channels that must not be mixed like light. Readings come from `list_readings`.
#pragma once

#define MOST_IDS 64  // that meet in one pixel

// The nearest pixel of the frame that has the greater share.
FUNCTION GLOBAL const float* picked_pixel(Site site, Pixels start, Pixels end, Pixels readings) {
    GLOBAL const float* at = pixel(readings, site.x, site.y);
    const int side = at[4] >= 0.5f ? 2 : 0;
    return nearest_pixel(side ? end : start, (int)(at[side] + 0.5f), (int)(at[side + 1] + 0.5f));
}

// Copies some channels of that pixel.
FUNCTION void pick_channels(Site site, OUT Pixels result, Pixels start, Pixels end, Pixels readings, Offsets channels) {
    GLOBAL const float* from = picked_pixel(site, start, end, readings);
    GLOBAL float* to = pixel(result, site.x, site.y);
    for (int index = 0; index < channels.length; ++index) to[channels.data[index]] = from[channels.data[index]];
}

// Gives the three channels of a mixed normal the length of the one that `pick_channels` would copy.
FUNCTION void restore_length(Site site, OUT Pixels result, Pixels start, Pixels end, Pixels readings, Offsets channels) {
    GLOBAL const float* from = picked_pixel(site, start, end, readings);
    GLOBAL float* to = pixel(result, site.x, site.y);
    float wanted = 0.0f, mixed = 0.0f;
    for (int index = 0; index < channels.length; ++index)
        wanted += square(from[channels.data[index]]), mixed += square(to[channels.data[index]]);
    const bool cancelled = !(mixed > 0.01f * wanted);  // opposite normals leave no direction
    const float scale = cancelled ? 0.0f : sqrt(wanted / mixed);
    for (int index = 0; index < channels.length; ++index) {
        const int channel = channels.data[index];
        to[channel] = cancelled ? from[channel] : to[channel] * scale;
    }
}

typedef struct {
    float ids[MOST_IDS], coverages[MOST_IDS], total;
    int count;
} Tally;

FUNCTION void tally_pair(Tally* tally, float id, float coverage) {
    if (!(coverage > 0.0f)) return;
    tally->total += coverage;
    int place = 0;
    while (place < tally->count && tally->ids[place] != id) ++place;
    if (place == MOST_IDS) return;
    if (place == tally->count) tally->ids[place] = id, tally->coverages[tally->count++] = 0.0f;
    tally->coverages[place] += coverage;
}

// Adds one Cryptomatte's coverage, read bilinearly and times `weight`, to `ranked`, which holds pairs of an ID and its
// coverage from the greatest down. `channels` lists the frames' pairs. What no longer fits is shared among the rest.
FUNCTION void rank_ids(Site site, OUT Pixels ranked, Pixels start, Pixels end, Pixels readings, Offsets channels, float weight) {
    GLOBAL const float* reading = pixel(readings, site.x, site.y);
    GLOBAL float* to = pixel(ranked, site.x, site.y);
    Tally tally;
    tally.total = 0.0f, tally.count = 0;
    for (int pair = 0; pair < channels.length; pair += 2) tally_pair(&tally, to[pair], to[pair + 1]);
    for (int side = 0; side < 4; side += 2) {
        const Cell cell = cell_at(reading[side], reading[side + 1], start.width, start.height);
        const float share = weight * (side ? reading[4] : 1.0f - reading[4]);
        for (int corner = 0; corner < 4; ++corner) {
            const float part = share * (corner & 1 ? cell.across : 1.0f - cell.across) * (corner & 2 ? cell.down : 1.0f - cell.down);
            GLOBAL const float* from = pixel(side ? end : start, corner & 1 ? cell.right : cell.left, corner & 2 ? cell.bottom : cell.top);
            for (int pair = 0; pair < channels.length; pair += 2)
                tally_pair(&tally, from[channels.data[pair]], from[channels.data[pair + 1]] * part);
        }
    }

    float kept = 0.0f;
    for (int pair = 0; pair < channels.length; pair += 2) {
        int best = 0;
        for (int place = 1; place < tally.count; ++place)
            if (tally.coverages[place] > tally.coverages[best]) best = place;
        const bool found = tally.count > 0 && tally.coverages[best] > 0.0f;
        to[pair] = found ? tally.ids[best] : 0.0f;
        to[pair + 1] = found ? tally.coverages[best] : 0.0f;
        kept += to[pair + 1];
        tally.coverages[best] = 0.0f;
    }
    if (2 * tally.count > channels.length)
        for (int pair = 0; pair < channels.length; pair += 2) to[pair + 1] *= tally.total / kept;
}
