// Following and checking flow between two frames.
#pragma once

// Bilinear backward warp.
FUNCTION void warp_planes(Site site, Planes warped, Planes planes, Planes flow) {
    const int x = site.x, y = site.y;
    const Cell cell = cell_at(x + AT(flow, 0, x, y), y + AT(flow, 1, x, y), planes.width, planes.height);
    for (int index = 0; index < warped.count; ++index) AT(warped, index, x, y) = sample_plane(planes, index, cell);
}

// Per pixel: the difference in tone from where the flow leads, and the square of how far the opposite flow then
// misses the start, in pixels. Flow that leaves the frame has no difference, and misses by a mile.
FUNCTION void check_flow(Site site, Planes errors, Planes start, Planes end, Planes flow, Planes opposite) {
    const int x = site.x, y = site.y;
    const float u = AT(flow, 0, x, y), v = AT(flow, 1, x, y);
    const Cell cell = cell_at(x + u, y + v, end.width, end.height);
    float difference = 0.0f;
    UNROLL
    for (int index = 0; index < 3; ++index) difference += fabs(sample_plane(end, index, cell) - AT(start, index, x, y));
    const float miss = square(u + sample_plane(opposite, 0, cell)) + square(v + sample_plane(opposite, 1, cell));
    const float stays = inside(x + u, y + v, end.width, end.height) ? 1.0f : 0.0f;
    AT(errors, 0, x, y) = difference * stays;
    AT(errors, 1, x, y) = miss + (1.0f - stays) * 1e4f;
}
