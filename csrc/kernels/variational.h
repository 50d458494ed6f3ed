// Variational refinement: flow that keeps tones and their gradients, and varies little except at picture edges.
#pragma once

// The end frame's three planes at the start frame's pixels, and as a fourth, 1 where the flow stays in the frame.
FUNCTION void warp_tones(Site site, OUT Planes warped, Planes end, Planes flow) {
    FOR_FOURS(site, warped) {
        const Cells cells = cells_at(flow, x, site.y, count, end);
        UNROLL
        for (int index = 0; index < 3; ++index) store_some(sample_plane(end, index, &cells), &AT(warped, index, x, site.y), count);
        store_some(cells.inside, &AT(warped, 3, x, site.y), count);
    }
}

// Linearises both robust terms about `flow`, as six planes: Jxx, Jxy, Jyy, the two right-hand sides, and stiffness.
FUNCTION void linearise_flow(Site site, OUT Planes system, Planes start, Planes warped, Planes flow, float smoothness) {
    const float edge = 0.07f, flat = 0.01f;  // tones a pixel: what loosens the flow, and what is too faint to move it
    const float epsilon = 0.1f;              // pixels; below it, errors count as their squares
    const int x = site.x, y = site.y;
    const Around n = around(site, system);
#define MEAN(index, x, y) (0.5f * (AT(start, index, x, y) + AT(warped, index, x, y)))
#define CHANGE(index, x, y) (AT(warped, index, x, y) - AT(start, index, x, y))
    // Five constraints, each gx * du + gy * dv + change = 0: three tones, then luma's two gradients.
    float gx[5], gy[5], change[5], contrast = 0.0f;
    UNROLL
    for (int index = 0; index < 3; ++index) {
        gx[index] = 0.5f * (MEAN(index, n.right, y) - MEAN(index, n.left, y));
        gy[index] = 0.5f * (MEAN(index, x, n.down) - MEAN(index, x, n.up));
        change[index] = CHANGE(index, x, y);
        contrast += square(AT(start, index, n.right, y) - AT(start, index, n.left, y)) +
                    square(AT(start, index, x, n.down) - AT(start, index, x, n.up));
    }
    gx[3] = MEAN(0, n.right, y) + MEAN(0, n.left, y) - 2.0f * MEAN(0, x, y);
    gy[4] = MEAN(0, x, n.down) + MEAN(0, x, n.up) - 2.0f * MEAN(0, x, y);
    gy[3] = gx[4] = 0.25f * (MEAN(0, n.right, n.down) + MEAN(0, n.left, n.up) - MEAN(0, n.right, n.up) - MEAN(0, n.left, n.down));
    change[3] = 0.5f * (CHANGE(0, n.right, y) - CHANGE(0, n.left, y));
    change[4] = 0.5f * (CHANGE(0, x, n.down) - CHANGE(0, x, n.up));
#undef MEAN
#undef CHANGE

    float xx = 0.0f, xy = 0.0f, yy = 0.0f, xr = 0.0f, yr = 0.0f;
    UNROLL
    for (int group = 0; group < 2; ++group) {
        float slope = square(flat), error = 0.0f;
        UNROLL
        for (int index = 3 * group; index < 3 + 2 * group; ++index) {
            slope += square(gx[index]) + square(gy[index]);
            error += square(change[index]);
        }
        // Errors count as the displacement that would explain them.
        const float weight = AT(warped, 3, x, y) / sqrt(slope * (error + slope * square(epsilon)));
        UNROLL
        for (int index = 3 * group; index < 3 + 2 * group; ++index) {
            xx += weight * gx[index] * gx[index];
            xy += weight * gx[index] * gy[index];
            yy += weight * gy[index] * gy[index];
            xr += weight * gx[index] * change[index];
            yr += weight * gy[index] * change[index];
        }
    }
    float variation = square(epsilon);
    UNROLL
    for (int axis = 0; axis < 2; ++axis)
        variation += 0.25f * (square(AT(flow, axis, n.right, y) - AT(flow, axis, n.left, y)) +
                              square(AT(flow, axis, x, n.down) - AT(flow, axis, x, n.up)));
    const float u = AT(flow, 0, x, y), v = AT(flow, 1, x, y);
    AT(system, 0, x, y) = xx;
    AT(system, 1, x, y) = xy;
    AT(system, 2, x, y) = yy;
    AT(system, 3, x, y) = xx * u + xy * v - xr;
    AT(system, 4, x, y) = xy * u + yy * v - yr;
    AT(system, 5, x, y) = smoothness / sqrt(variation * (1.0f + contrast * (1.0f / square(edge))));
}

// One Jacobi step with momentum. `next` holds the step before `flow` on entry.
FUNCTION void relax_flow(Site site, OUT Planes next, Planes flow, Planes system, float momentum) {
    const int x = site.x, y = site.y;
    const Around n = around(site, system);
    const float own = AT(system, 5, x, y);
    const float left = own + AT(system, 5, n.left, y), right = own + AT(system, 5, n.right, y);
    const float up = own + AT(system, 5, x, n.up), down = own + AT(system, 5, x, n.down);
    const float total = (left + right) + (up + down);
    float pull[2];
    UNROLL
    for (int axis = 0; axis < 2; ++axis)
        pull[axis] = AT(system, 3 + axis, x, y) + (left * AT(flow, axis, n.left, y) + right * AT(flow, axis, n.right, y)) +
                     (up * AT(flow, axis, x, n.up) + down * AT(flow, axis, x, n.down));
    const float xx = AT(system, 0, x, y) + total, xy = AT(system, 1, x, y), yy = AT(system, 2, x, y) + total;
    const float scale = 1.0f / fmax(xx * yy - xy * xy, total * total);
    AT(next, 0, x, y) = MIX(AT(next, 0, x, y), (yy * pull[0] - xy * pull[1]) * scale, momentum);
    AT(next, 1, x, y) = MIX(AT(next, 1, x, y), (xx * pull[1] - xy * pull[0]) * scale, momentum);
}
