// Smoothing and enlarging per-block values without mixing objects that move differently.
#pragma once

#define BLOCK 4  // as in motion/blocks.py

FUNCTION float motion_likeness(float du, float dv, float tolerance) {
    return square(1.0f / (1.0f + (du * du + dv * dv) * (1.0f / square(tolerance))));
}

// A weighted sum of eight channels over 5x5 blocks that lie `step` apart.
FUNCTION void pool_blocks(Site site, Pixels pooled, Pixels values, Planes motion, int step, float tolerance) {
    const float u = AT(motion, 0, site.x, site.y), v = AT(motion, 1, site.x, site.y);
    const float window[5] = {0.1f, 0.25f, 0.3f, 0.25f, 0.1f};
    float8 total = all8(0.0f);
    for (int row = 0; row < 5; ++row) {
        const int y = site.y + (row - 2) * step;
        if (y < 0 || y >= values.height) continue;
        UNROLL
        for (int column = 0; column < 5; ++column) {
            const int x = site.x + (column - 2) * step;
            if (x < 0 || x >= values.width) continue;
            const float likeness = motion_likeness(AT(motion, 0, x, y) - u, AT(motion, 1, x, y) - v, tolerance);
            total += vload8(0, pixel(values, x, y)) * (window[row] * window[column] * likeness);
        }
    }
    vstore8(total, 0, pixel(pooled, site.x, site.y));
}

// Gives each pixel up to eight values from the blocks around it, preferring those that move as it does.
FUNCTION void spread_blocks(Site site, Planes spread, Pixels values, Planes block_motion, Planes motion,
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
