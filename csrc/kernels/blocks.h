// Smoothing and enlarging per-block values without mixing objects that move differently.
#pragma once

#define BLOCK 4  // as in motion/blocks.py

FUNCTION float motion_likeness(float du, float dv, float tolerance) {
    return square(1.0f / (1.0f + (du * du + dv * dv) * (1.0f / square(tolerance))));
}

// A weighted sum of eight channels over 5x5 blocks that lie `step` apart. A site is RUN blocks of a row, whose weights
// are made together.
FUNCTION void pool_blocks(Site site, OUT Pixels pooled, Pixels values, Planes motion, int step, float tolerance) {
    const float window[5] = {0.1f, 0.25f, 0.3f, 0.25f, 0.1f};
    float own[2][RUN];
    float8 totals[RUN];
    for (int index = 0; index < RUN; ++index) {
        const int x = min(site.x + index, values.width - 1);
        own[0][index] = AT(motion, 0, x, site.y), own[1][index] = AT(motion, 1, x, site.y);
        totals[index] = all8(0.0f);
    }
    for (int row = 0; row < 5; ++row) {
        const int y = site.y + (row - 2) * step;
        if (y < 0 || y >= values.height) continue;
        GLOBAL const float* u = &AT(motion, 0, 0, y);
        GLOBAL const float* v = &AT(motion, 1, 0, y);
        for (int column = 0; column < 5; ++column) {
            const int x = site.x + (column - 2) * step;
#define WEIGHT(index) (window[row] * window[column] * motion_likeness(u[x + index] - own[0][index], v[x + index] - own[1][index], tolerance))
            if (x >= 0 && x + RUN <= values.width) {
                float weights[RUN];
                VECTORISE
                for (int index = 0; index < RUN; ++index) weights[index] = WEIGHT(index);
                UNROLL
                for (int index = 0; index < RUN; ++index) totals[index] += vload8(x + index, pixel(values, 0, y)) * weights[index];
            } else {
                for (int index = max(-x, 0); index < min(values.width - x, RUN); ++index)
                    totals[index] += vload8(x + index, pixel(values, 0, y)) * WEIGHT(index);
            }
#undef WEIGHT
        }
    }
    for (int index = 0; index < min(values.width - site.x, RUN); ++index) vstore8(totals[index], site.x + index, pixel(pooled, 0, site.y));
}

// Gives each pixel up to eight values from the blocks around it, preferring those that move as it does.
FUNCTION void spread_blocks(Site site, OUT Planes spread, Pixels values, Planes block_motion, Planes motion,
                            float tolerance) {
    const float u = AT(motion, 0, site.x, site.y), v = AT(motion, 1, site.x, site.y);
    const Cell cell = cell_at((site.x + 0.5f) / BLOCK - 0.5f, (site.y + 0.5f) / BLOCK - 0.5f, values.width, values.height);
    float8 total = all8(0.0f);
    float weights = 1e-30f, lanes[8];
    UNROLL
    for (int corner = 0; corner < 4; ++corner) {
        const int x = corner & 1 ? cell.right : cell.left, y = corner & 2 ? cell.bottom : cell.top;
        const float nearness = (corner & 1 ? cell.across : 1.0f - cell.across) * (corner & 2 ? cell.down : 1.0f - cell.down);
        const float weight = nearness * motion_likeness(AT(block_motion, 0, x, y) - u, AT(block_motion, 1, x, y) - v, tolerance);
        total += vload8(0, pixel(values, x, y)) * weight;
        weights += weight;
    }
    vstore8(total * (1.0f / weights), 0, lanes);
    for (int index = 0; index < spread.count; ++index) AT(spread, index, site.x, site.y) = lanes[index];
}
