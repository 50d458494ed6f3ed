// Improving flow by comparing patches. Frames are three planes of tones with PATCH_MARGIN pixels around them.
#pragma once

#define PATCH_ROWS 5
#define PATCH_MARGIN 5  // patches are 8 wide, and one more to interpolate

// The pixels around a centre, and how much each counts: those of another colour are likely another object's.
typedef struct {
    float8 tones[3][PATCH_ROWS], support[PATCH_ROWS];
} Patch;

FUNCTION GLOBAL const float* patch_corner(Planes padded, int index, int x, int y) {
    return &AT(padded, index, x + PATCH_MARGIN - 4, y + PATCH_MARGIN - PATCH_ROWS / 2);
}

// A pixel whose tones differ from the centre's by `edge` hardly counts.
FUNCTION void read_patch(Patch* patch, Planes padded, int x, int y, float edge) {
    const float8 window = join(make4(0.0f, 0.3f, 0.8f, 1.0f), make4(1.0f, 1.0f, 0.8f, 0.3f));
    float8 area = all8(0.0f);
    UNROLL
    for (int row = 0; row < PATCH_ROWS; ++row) {
        float8 distance = all8(0.0f);
        UNROLL
        for (int index = 0; index < 3; ++index) {
            patch->tones[index][row] = vload8(0, patch_corner(padded, index, x, y + row));
            distance += fabs(patch->tones[index][row] - AT(padded, index, x + PATCH_MARGIN, y + PATCH_MARGIN));
        }
        patch->support[row] = fmax(1.0f - distance * (1.0f / edge), all8(0.05f)) * window;
        area += patch->support[row];
    }
    const float scale = 1.0f / sum8(area);
    UNROLL
    for (int row = 0; row < PATCH_ROWS; ++row) patch->support[row] *= scale;
}

// The patch's mean absolute difference from the one around (x, y). Gives up once that passes `limit`.
FUNCTION float patch_cost(const Patch* patch, Planes padded, float x, float y, float limit) {
    const Cell cell = cell_at(x, y, padded.width - 2 * PATCH_MARGIN, padded.height - 2 * PATCH_MARGIN);
    float8 total = all8(0.0f);
    UNROLL
    for (int index = 0; index < 3; ++index) {
        if (index == 1 && sum8(total) >= limit) return limit;
        GLOBAL const float* line = patch_corner(padded, index, cell.left, cell.top);
        float8 upper = MIX(vload8(0, line), vload8(0, line + 1), cell.across);
        UNROLL
        for (int row = 0; row < PATCH_ROWS; ++row) {
            line += padded.width;
            const float8 lower = MIX(vload8(0, line), vload8(0, line + 1), cell.across);
            total += patch->support[row] * fabs(MIX(upper, lower, cell.down) - patch->tones[index][row]);
            upper = lower;
        }
    }
    return sum8(total);
}

// Lets each pixel take the flow of a neighbour `distance` away, or the rival's, if that is another motion and clearly
// matches better. So flow edges settle on picture edges.
FUNCTION void propagate_flow(Site site, OUT Planes improved, Planes flow, Planes rival, Planes start, Planes end,
                             int distance) {
    const float similar = 0.5f;  // pixels; smaller differences are left to the variational step
    const int x = site.x, y = site.y;
    const int left = max(x - distance, 0), right = min(x + distance, flow.width - 1);
    const int top = max(y - distance, 0), bottom = min(y + distance, flow.height - 1);
    float u = AT(flow, 0, x, y), v = AT(flow, 1, x, y);
    float4 candidates[2];
    UNROLL
    for (int axis = 0; axis < 2; ++axis)
        candidates[axis] = make4(AT(flow, axis, left, y), AT(flow, axis, right, y), AT(flow, axis, x, top), AT(flow, axis, x, bottom));
    const float rival_u = AT(rival, 0, x, y), rival_v = AT(rival, 1, x, y);
    const bool contested = any(fabs(candidates[0] - u) + fabs(candidates[1] - v) > similar) ||
                           fabs(rival_u - u) + fabs(rival_v - v) > similar;

    if (contested && inside(x + u, y + v, flow.width, flow.height)) {
        Patch patch;
        read_patch(&patch, start, x, y, 0.1f);
        float best = patch_cost(&patch, end, x + u, y + v, 3e38f) * 0.85f - 0.002f, options[2][5];
        vstore4(candidates[0], 0, options[0]), vstore4(candidates[1], 0, options[1]);
        options[0][4] = rival_u, options[1][4] = rival_v;
        for (int index = 0; index < 5 && best > 0.0f; ++index) {
            const float new_u = options[0][index], new_v = options[1][index];
            if (fabs(new_u - u) + fabs(new_v - v) <= similar) continue;
            if (!inside(x + new_u, y + new_v, flow.width, flow.height)) continue;
            const float cost = patch_cost(&patch, end, x + new_u, y + new_v, best);
            if (cost < best) best = cost, u = new_u, v = new_v;
        }
    }
    AT(improved, 0, x, y) = u;
    AT(improved, 1, x, y) = v;
}

// For each seed (x, y), the best patch among the targets within `reach` that costs less than `limit`, as
// (dx, dy, cost), and then the least cost of the seed's own surroundings. `columns` lists the targets' x in
// reading order, and `before` counts those before each pixel and before the end.
FUNCTION void search_matches(Site site, OUT Pixels found, Pixels seeds, Offsets columns, Offsets before, Planes start,
                             Planes end, int reach, float limit) {
    const float x = pixel(seeds, site.x, site.y)[0], y = pixel(seeds, site.x, site.y)[1];
    Patch patch;
    read_patch(&patch, start, (int)x, (int)y, 0.6f);
    const int width = end.width - 2 * PATCH_MARGIN, height = end.height - 2 * PATCH_MARGIN;
    const int left = max((int)x - reach, 0), right = min((int)x + reach + 1, width);
    float4 best = make4(0.0f, 0.0f, limit, 0.0f);
    for (int row = max((int)y - reach, 0); row < min((int)y + reach + 1, height); ++row) {
        for (int index = before.data[row * width + left]; index < before.data[row * width + right]; ++index) {
            const int column = columns.data[index];
            float unlike = 0.0f;
            UNROLL
            for (int plane = 0; plane < 3; ++plane)
                unlike += fabs(AT(end, plane, column + PATCH_MARGIN, row + PATCH_MARGIN) - LANE(patch.tones[plane][PATCH_ROWS / 2], 4));
            if (unlike > 2.0f * LANE(best, 2)) continue;
            const float dx = column - x, dy = row - y, penalty = 2e-4f * (fabs(dx) + fabs(dy));  // of equal matches, the nearest wins
            const float cost = patch_cost(&patch, end, (float)column, (float)row, LANE(best, 2) - penalty + 1e-3f) + penalty;
            if (cost < LANE(best, 2)) best = make4(dx, dy, cost, 0.0f);
        }
    }
    float alike = 3e38f;
    for (int side = 0; side < 9; ++side)
        if (side != 4) alike = fmin(alike, patch_cost(&patch, start, x + 2 * (side % 3 - 1), y + 2 * (side / 3 - 1), alike));
    vstore4(make4(LANE(best, 0), LANE(best, 1), LANE(best, 2), alike), 0, pixel(found, site.x, site.y));
}
