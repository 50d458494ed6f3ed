// What the flow refiner reads and writes. A site is a 2x2 block of the flow's grid, and four lanes are its pixels.
// Each pixel chooses among candidates: the flows of twelve pixels around it, and the opposite flow reversed.
#pragma once

#define CANDIDATES 13   // as in motion/refiner.py
#define OWN_LOGIT 7.0f  // likewise

typedef struct {
    float4 u, v;
} Vectors;

// Puts each block's flow into eight channels, since it is read for thirteen sites.
FUNCTION void pack_vectors(Site site, OUT Pixels packed, Planes flow) {
    vstore8(join(load_block(flow, 0, site.x, site.y), load_block(flow, 1, site.x, site.y)), 0, pixel(packed, site.x, site.y));
}

FUNCTION Vectors load_vectors(Pixels packed, int x, int y) {
    GLOBAL const float* from = nearest_pixel(packed, x, y);
    const Vectors vectors = {vload4(0, from), vload4(1, from)};
    return vectors;
}

// In sites. The last candidate has none.
FUNCTION int candidate_step(int index, int axis) {
    const int steps[CANDIDATES][2] = {{-2, 0}, {2, 0},   {0, -2}, {0, 2},   {-5, -5}, {5, -5}, {-5, 5},
                                      {5, 5},  {-12, 0}, {12, 0}, {0, -12}, {0, 12},  {0, 0}};
    return steps[index][axis];
}

FUNCTION Vectors candidate(int index, Pixels packed, Planes reversed, int x, int y) {
    if (index < CANDIDATES - 1) return load_vectors(packed, x + candidate_step(index, 0), y + candidate_step(index, 1));
    const Vectors vectors = {load_block(reversed, 0, x, y), load_block(reversed, 1, x, y)};
    return vectors;
}

// The root of each pixel's difference in tone from where `move` leads. Outside the frame it is a middling one.
FUNCTION float4 match_costs(const float4* tones, Pixels end, int x, int y, Vectors move) {
    const float4 to_x = move.u + 2.0f * x + make4(0.0f, 1.0f, 0.0f, 1.0f);
    const float4 to_y = move.v + 2.0f * y + make4(0.0f, 0.0f, 1.0f, 1.0f);
    const float4 held_x = clamp(to_x, all4(0.0f), all4(end.width - 1.0f));
    const float4 held_y = clamp(to_y, all4(0.0f), all4(end.height - 1.0f));
    const int4 left = convert_int4(held_x), top = convert_int4(held_y);
    const float4 across = held_x - convert_float4(left), down = held_y - convert_float4(top);
    const int4 place = top * end.stride + left * 4;
    EXPECT(end.data + LANE(place, 2) + ROWS_AHEAD * end.stride);
    float4 misses[4];
    UNROLL
    for (int lane = 0; lane < 4; ++lane) {
        GLOBAL const float* corner = end.data + LANE(place, lane);
        const float8 upper = vload8(0, corner), line = MIX(upper, vload8(0, corner + end.stride), LANE(down, lane));
        misses[lane] = fabs(MIX(low(line), high(line), LANE(across, lane)) - tones[lane]);
    }
    const float4 outside = fabs(to_x - held_x) + fabs(to_y - held_y);
    return 6.0f * sqrt((outside > 0.5f ? all4(0.03f) : sums4(misses[0], misses[1], misses[2], misses[3])) + 1e-3f);
}

// How far the opposite flow misses the way back, from 0 to 2; or -1 outside the frame.
FUNCTION float return_miss(Planes opposite, int x, int y, float u, float v) {
    if (!inside(x + u, y + v, opposite.width, opposite.height)) return -1.0f;
    const int to_x = min((int)(x + u + 0.5f), opposite.width - 1), to_y = min((int)(y + v + 0.5f), opposite.height - 1);
    return saturated(fabs(u + AT(opposite, 0, to_x, to_y)) + fabs(v + AT(opposite, 1, to_x, to_y)));
}

// 128 features for the block at (left, top) + site. First each candidate's four costs, less the own flow's. Then for
// each candidate: how far it is from the own flow, how much of that is towards its place, its miss on the way back, and
// how unlike its place looks. Then the own flow's. Tones have four channels, and a spare row and column beyond them.
FUNCTION void describe_candidates(Site site, OUT Pixels features, int left, int top, Pixels start, Pixels end, Pixels packed,
                                  Planes opposite, Planes reversed) {
    const int x = min(left + site.x, packed.width - 1), y = min(top + site.y, packed.height - 1);
    GLOBAL float* to = pixel(features, site.x, site.y);
    float4 tones[4];
    UNROLL
    for (int lane = 0; lane < 4; ++lane) tones[lane] = vload4(0, pixel(start, 2 * x + (lane & 1), 2 * y + lane / 2));
    const float4 mean = 0.25f * ((tones[0] + tones[1]) + (tones[2] + tones[3]));
    const Vectors own = load_vectors(packed, x, y);
    const float4 own_costs = match_costs(tones, end, x, y, own);
    float own_misses[4], detail[4];
    UNROLL
    for (int lane = 0; lane < 4; ++lane) {
        own_misses[lane] = return_miss(opposite, 2 * x + (lane & 1), 2 * y + lane / 2, LANE(own.u, lane), LANE(own.v, lane));
        detail[lane] = sum4(fabs(tones[lane] - mean));
    }

    // Most candidates do not differ, and cost nothing. Listing those that do spares the processor a guess for each.
    Vectors differing[CANDIDATES];
    int indices[CANDIDATES], count = 0;
    UNROLL
    for (int index = 0; index < CANDIDATES; ++index) {
        const Vectors other = candidate(index, packed, reversed, x, y);
        const float4 du = other.u - own.u, dv = other.v - own.v, gaps = fabs(du) + fabs(dv);
        differing[count] = other, indices[count] = index;
        count += any(gaps > 0.3f) ? 1 : 0;
        const int step_x = candidate_step(index, 0), step_y = candidate_step(index, 1);
        const float length = (float)max(max(step_x, -step_x), max(max(step_y, -step_y), 1));
        const int place_x = clamp(2 * (x + step_x), 0, start.width - 1), place_y = clamp(2 * (y + step_y), 0, start.height - 1);
        const float4 unlike = fabs(vload4(place_x, pixel(start, 0, place_y)) - mean);
        const float4 sums = sums4(gaps, du * (step_x / length) + dv * (step_y / length), all4(0.0f), unlike);
        const float4 motion = 0.5f * sums / (0.25f * SHUFFLE_TWO(sums, sums, 0, 0, 0, 0) + 2.0f);
        vstore4(all4(0.0f), index, to);
        vstore4(SHUFFLE_TWO(motion, all4(3.0f * sqrt(LANE(sums, 3)) - 0.6f), 0, 1, 2, 7), CANDIDATES + index, to);
    }
    for (int listed = 0; listed < count; ++listed) {
        const Vectors other = differing[listed];
        vstore4(match_costs(tones, end, x, y, other) - own_costs, indices[listed], to);
        to[4 * (CANDIDATES + indices[listed]) + 2] = return_miss(opposite, 2 * x, 2 * y, LANE(other.u, 0), LANE(other.v, 0)) - own_misses[0];
    }

    const float u = 0.25f * sum4(own.u), v = 0.25f * sum4(own.v);
    const float4 roughness = fabs(own.u - u) + fabs(own.v - v);
    to += 8 * CANDIDATES;
    vstore4(own_costs - 0.8f, 0, to);
    vstore4(vload4(0, own_misses), 1, to);
    vstore4(6.0f * sqrt(vload4(0, detail)) - 0.6f, 2, to);
    vstore4(2.0f * fmin(load_block(reversed, 2, x, y), all4(2.0f)) - 2.0f, 3, to);
    vstore4(2.0f * roughness / (roughness + 0.5f), 4, to);
    vstore4(make4(saturated(0.2f * (fabs(u) + fabs(v))) - 1.0f, fmin(LANE(mean, 0), 2.0f), 0.0f, 0.0f), 5, to);
}

// Mixes each pixel's candidates by the softmax of their logits and OWN_LOGIT. Weights below a thousandth count as 0.
// The four outputs after the logits are passed on as the third plane.
FUNCTION void choose_candidates(Site site, Pixels logits, int left, int top, OUT Planes chosen, Pixels packed, Planes reversed) {
    const int x = left + site.x, y = top + site.y;
    GLOBAL const float* logit = pixel(logits, site.x, site.y);
    float4 peak = all4(OWN_LOGIT);
    for (int index = 0; index < CANDIDATES; ++index) peak = fmax(vload4(index, logit), peak);
    const Vectors own = load_vectors(packed, x, y);
    float4 total = decay(peak - OWN_LOGIT), du = all4(0.0f), dv = du;
    for (int index = 0; index < CANDIDATES; ++index) {
        const float4 weight = fmax(decay(peak - vload4(index, logit)) - 1e-3f, all4(0.0f));
        if (!any(weight > 0.0f)) continue;
        const Vectors other = candidate(index, packed, reversed, x, y);
        total += weight;
        du += weight * (other.u - own.u);
        dv += weight * (other.v - own.v);
    }
    total = fmax(total, all4(1e-3f));
    const float4 u = own.u + du / total, v = own.v + dv / total;
    UNROLL
    for (int lane = 0; lane < 4; ++lane) {
        const int column = 2 * x + (lane & 1), row = 2 * y + lane / 2;
        if (column >= chosen.width || row >= chosen.height) continue;
        AT(chosen, 0, column, row) = LANE(u, lane);
        AT(chosen, 1, column, row) = LANE(v, lane);
        AT(chosen, 2, column, row) = logit[4 * CANDIDATES + lane];
    }
}

// From the sums of `splat`: the mean way back of what landed on each pixel, or else `flow`; and the area that landed.
FUNCTION void reverse_splats(Site site, OUT Planes reversed, Sums sums, Planes flow) {
    const int x = site.x, y = site.y;
    GLOBAL const wide* sum = sums.data + 4 * ((wide)y * sums.width + x);
    UNROLL
    for (int axis = 0; axis < 2; ++axis)
        AT(reversed, axis, x, y) = sum[0] ? (float)sum[1 + axis] / (-SUBPIXELS * (float)sum[0]) : AT(flow, axis, x, y);
    AT(reversed, 2, x, y) = (float)sum[3] * (1.0f / 4096);
}
