// Following and checking flow between two frames.
#pragma once

// Bilinear backward warp.
FUNCTION void warp_planes(Site site, OUT Planes warped, Planes planes, Planes flow) {
    FOR_FOURS(site, warped) {
        const Cells cells = cells_at(flow, x, site.y, count, planes);
        for (int index = 0; index < warped.count; ++index) store_some(sample_plane(planes, index, &cells), &AT(warped, index, x, site.y), count);
    }
}

// Per pixel: the difference in tone from where the flow leads, and the square of how far the opposite flow then
// misses the start, in pixels. Flow that leaves the frame has no difference, and misses by a mile.
FUNCTION void check_flow(Site site, OUT Planes errors, Planes start, Planes end, Planes flow, Planes opposite) {
    FOR_FOURS(site, errors) {
        const Cells cells = cells_at(flow, x, site.y, count, end);
        float4 difference = all4(0.0f);
        UNROLL
        for (int index = 0; index < 3; ++index)
            difference += fabs(sample_plane(end, index, &cells) - load_some(&AT(start, index, x, site.y), count));
        const float4 miss_x = cells.u + sample_plane(opposite, 0, &cells), miss_y = cells.v + sample_plane(opposite, 1, &cells);
        store_some(difference * cells.inside, &AT(errors, 0, x, site.y), count);
        store_some(miss_x * miss_x + miss_y * miss_y + (1.0f - cells.inside) * 1e4f, &AT(errors, 1, x, site.y), count);
    }
}
