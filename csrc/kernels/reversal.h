// Flow reversal: from where each source pixel goes, to where each output pixel comes from.
#pragma once

#define SUBPIXELS 256.0f  // fixed-point steps in a pixel, and in a unit of weight
#define UNSEEN 0.02f      // the weight that a frame keeps where nothing of it lands
#define FAVOUR 0.3f       // the most that a frame gains because its pixels there have the higher priority

// The displacement along each path, given how much of its flow and of its three bends apply.
FUNCTION void follow_paths(Site site, OUT Planes moved, Planes flow, Planes bend, float share, float bow, float twist,
                           float bulge) {
    const int x = site.x, y = site.y;
    UNROLL
    for (int axis = 0; axis < 2; ++axis)
        AT(moved, axis, x, y) = AT(flow, axis, x, y) * share + AT(bend, axis, x, y) * bow +
                                AT(bend, 2 + axis, x, y) * twist + AT(bend, 4 + axis, x, y) * bulge;
}

// Adds each pixel's displacement to the four pixels where it lands, weighted by its priority. The sums are integers,
// so their order cannot matter: weight, weight * dx, weight * dy, and the area covered.
// No pixel moves more than `reach` - 1 rows, which only the launcher needs to know.
FUNCTION void splat(Site site, OUT Sums sums, int reach, Planes moved, Planes priority) {
    (void)reach;
    const float dx = AT(moved, 0, site.x, site.y), dy = AT(moved, 1, site.x, site.y);
    const float x = site.x + dx + 1.0f, y = site.y + dy + 1.0f;
    if (!(x > 0.0f && y > 0.0f && x < sums.width + 1 && y < sums.height + 1)) return;
    const int right = (int)x, bottom = (int)y;
    const int across = (int)((x - right) * 64.0f + 0.5f), down = (int)((y - bottom) * 64.0f + 0.5f);
    EXPECT(sums.data + 4 * ((wide)(bottom + ROWS_AHEAD) * sums.width + right));
    const wide weight = (wide)(AT(priority, 0, site.x, site.y) * SUBPIXELS);
    const wide4 amounts = make_wide4(weight, weight * (wide)(dx * SUBPIXELS), weight * (wide)(dy * SUBPIXELS), 1);
    UNROLL
    for (int corner = 0; corner < 4; ++corner) {
        const int column = right - 1 + (corner & 1), row = bottom - 1 + corner / 2;
        if (!owns_row(site, row) || column < 0 || column >= sums.width) continue;
        const wide area = (corner & 1 ? across : 64 - across) * (corner & 2 ? down : 64 - down);
        deposit(sums.data + 4 * ((wide)row * sums.width + column), amounts * area);
    }
}

// Turns both frames' sums into the offsets into the start frame, those into the end frame, and the
// end frame's share of the blend (equation 8 of the dual-exposure paper). Where nothing of a frame lands, its offset
// continues the other's in a straight line; where nothing of either does, it opposes the local displacement.
FUNCTION void resolve_splats(Site site, OUT Pixels offsets, OUT Planes shares, Sums from_start, Sums from_end, Planes start_moved,
                             Planes end_moved, float time) {
    const int x = site.x, y = site.y;
    GLOBAL const wide* a = from_start.data + 4 * ((wide)y * offsets.width + x);
    GLOBAL const wide* b = from_end.data + 4 * ((wide)y * offsets.width + x);
    const float weight_a = (float)a[0], weight_b = (float)b[0], area_a = (float)a[3], area_b = (float)b[3];
    const float scale_a = -1.0f / (SUBPIXELS * fmax(weight_a, 1.0f)), scale_b = -1.0f / (SUBPIXELS * fmax(weight_b, 1.0f));
    UNROLL
    for (int axis = 0; axis < 2; ++axis) {
        const float back_a = (float)a[1 + axis] * scale_a, back_b = (float)b[1 + axis] * scale_b;
        const float guess_a = weight_b > 0.0f && time < 0.95f ? -back_b * (time / (1.0f - time)) : -AT(start_moved, axis, x, y);
        const float guess_b = weight_a > 0.0f && time > 0.05f ? -back_a * ((1.0f - time) / time) : -AT(end_moved, axis, x, y);
        pixel(offsets, x, y)[axis] = weight_a > 0.0f ? back_a : guess_a;
        pixel(offsets, x, y)[2 + axis] = weight_b > 0.0f ? back_b : guess_b;
    }
    const float rank_a = weight_a / fmax(area_a, 1.0f), rank_b = weight_b / fmax(area_b, 1.0f);
    const float lead = (rank_b - rank_a) / (rank_a + rank_b + 1.0f) * FAVOUR;
    const float seen_a = (fmin(area_a / 2048.0f, 1.0f) * (1.0f - lead) + UNSEEN) * (1.0f - time);
    const float seen_b = (fmin(area_b / 2048.0f, 1.0f) * (1.0f + lead) + UNSEEN) * time;
    AT(shares, 0, x, y) = seen_b / (seen_a + seen_b);
}
