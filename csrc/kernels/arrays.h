// The arrays that kernels take, and how to read them. A kernel's first array sets its grid, and it writes only
// those that are marked OUT.
#pragma once

typedef struct {
    GLOBAL float* data;
    int width, height, count;
    int stride;  // floats from one plane to the next
} Planes;

typedef struct {
    GLOBAL float* data;
    int width, height, channels;
    int stride;  // floats from one row to the next
} Pixels;

// Four fixed-point sums a pixel.
typedef struct {
    GLOBAL wide* data;
    int width, height;
} Sums;

// Lists of equal length.
typedef struct {
    GLOBAL int* data;
    int length;
} Offsets;

#define AT(planes, index, x, y) ((planes).data + (wide)(index) * (planes).stride + (wide)(y) * (planes).width)[x]
#define ROWS_AHEAD 4  // reads that follow a flow change rows too often for a processor to foresee them
#define MIX(a, b, share) ((a) + ((b) - (a)) * (share))

FUNCTION GLOBAL float* pixel(Pixels image, int x, int y) {
    return image.data + (wide)y * image.stride + x * image.channels;
}

FUNCTION GLOBAL float* nearest_pixel(Pixels image, int x, int y) {
    return pixel(image, clamp(x, 0, image.width - 1), clamp(y, 0, image.height - 1));
}

// The first `count` floats, without touching memory past them. Other lanes are 0.
FUNCTION float4 load_some(GLOBAL const float* from, int count) {
    if (count >= 4) return vload4(0, from);
    return make4(from[0], count > 1 ? from[1] : 0.0f, count > 2 ? from[2] : 0.0f, 0.0f);
}

// Red, green, blue and 0; a single channel is grey.
FUNCTION float4 load_colour(GLOBAL const float* from, int channels) {
    return channels == 1 ? make4(from[0], from[0], from[0], 0.0f) : load_some(from, 3);
}

FUNCTION void store_some(float4 value, GLOBAL float* to, int count) {
    if (count >= 4) {
        vstore4(value, 0, to);
        return;
    }
    to[0] = LANE(value, 0);
    if (count > 1) to[1] = LANE(value, 1);
    if (count > 2) to[2] = LANE(value, 2);
}

FUNCTION float sum4(float4 v) { return (LANE(v, 0) + LANE(v, 2)) + (LANE(v, 1) + LANE(v, 3)); }
FUNCTION float sum8(float8 v) { return sum4(low(v) + high(v)); }

// `sum4` of each, which is far cheaper for four at once.
FUNCTION float4 sums4(float4 a, float4 b, float4 c, float4 d) {
    const float4 ab = SHUFFLE_TWO(a, b, 0, 1, 4, 5) + SHUFFLE_TWO(a, b, 2, 3, 6, 7);
    const float4 cd = SHUFFLE_TWO(c, d, 0, 1, 4, 5) + SHUFFLE_TWO(c, d, 2, 3, 6, 7);
    return SHUFFLE_TWO(ab, cd, 0, 2, 4, 6) + SHUFFLE_TWO(ab, cd, 1, 3, 5, 7);
}

FUNCTION float square(float value) { return value * value; }

// Close to exp(-x) for x >= 0, and unlike that the same on every device.
FUNCTION float4 decay(float4 x) {
    float4 power = fmax(1.0f - x * (1.0f / 64), all4(0.5f));
    UNROLL
    for (int step = 0; step < 6; ++step) power *= power;
    return power;
}

// The pixels beside a site, which repeat at the grid's border.
typedef struct {
    int left, right, up, down;
} Around;

FUNCTION Around around(Site site, Planes grid) {
    const Around beside = {site.interior ? site.x - 1 : max(site.x - 1, 0),
                           site.interior ? site.x + 1 : min(site.x + 1, grid.width - 1), max(site.y - 1, 0),
                           min(site.y + 1, grid.height - 1)};
    return beside;
}

// The four pixels around a position, which is held inside the grid.
typedef struct {
    int left, right, top, bottom;
    float across, down;
} Cell;

FUNCTION Cell cell_at(float x, float y, int width, int height) {
    x = clamp(x, 0.0f, (float)(width - 1));
    y = clamp(y, 0.0f, (float)(height - 1));
    const int left = (int)x, top = (int)y;
    const Cell cell = {left, min(left + 1, width - 1), top, min(top + 1, height - 1), x - left, y - top};
    return cell;
}

// The same for four pixels of a row, each moved by its flow. Neighbours are read in twos, which beats a gather.
typedef struct {
    int4 place;  // of the top left one
    float4 across, down, u, v;
    float4 inside;  // 1 where the flow stays in the grid
} Cells;

FUNCTION Cells cells_at(Planes flow, int x, int y, int count, Planes grid) {
    const float4 u = load_some(&AT(flow, 0, x, y), count), v = load_some(&AT(flow, 1, x, y), count);
    const float4 to_x = u + (make4(0.0f, 1.0f, 2.0f, 3.0f) + (float)x), to_y = v + (float)y;
    const float4 at_x = clamp(to_x, all4(0.0f), all4(grid.width - 1.0f)), at_y = clamp(to_y, all4(0.0f), all4(grid.height - 1.0f));
    const int4 left = convert_int4(fmin(at_x, all4(grid.width - 1.5f))), top = convert_int4(fmin(at_y, all4(grid.height - 1.5f)));
    const Cells cells = {top * grid.width + left, at_x - convert_float4(left), at_y - convert_float4(top), u, v,
                         fmax(fabs(to_x - at_x), fabs(to_y - at_y)) <= 0.5f ? all4(1.0f) : all4(0.0f)};
    return cells;
}

FUNCTION float4 sample_row(GLOBAL const float* row, const Cells* cells, int width) {
    const int4 at = cells->place;
    if (width == 1) return make4(row[LANE(at, 0)], row[LANE(at, 1)], row[LANE(at, 2)], row[LANE(at, 3)]);
    const float4 first = load_twos(row + LANE(at, 0), row + LANE(at, 1)), second = load_twos(row + LANE(at, 2), row + LANE(at, 3));
    const float4 left = SHUFFLE_TWO(first, second, 0, 2, 4, 6);
    return MIX(left, SHUFFLE_TWO(first, second, 1, 3, 5, 7), cells->across);
}

FUNCTION float4 sample_plane(Planes planes, int index, const Cells* cells) {
    GLOBAL const float* plane = &AT(planes, index, 0, 0);
    EXPECT(plane + LANE(cells->place, 0) + ROWS_AHEAD * planes.width);
    const float4 upper = sample_row(plane, cells, planes.width);
    return MIX(upper, sample_row(plane + (planes.height > 1 ? planes.width : 0), cells, planes.width), cells->down);
}

// Each four pixels of a run, by their `x` and the `count` of pixels from there to the end of the row.
#define FOR_FOURS(site, grid) for (int x = site.x, count = grid.width - x; x < site.x + RUN && count > 0; x += 4, count -= 4)

// From (start x, start y, end x, end y), puts each frame's x and y in the first two lanes of its half.
FUNCTION float8 by_frame(float4 lanes) { return join(lanes, SHUFFLE_TWO(lanes, lanes, 2, 3, 2, 3)); }

// Four channels of the start frame, and then of the end frame.
typedef struct {
    float8 value, slope_x, slope_y;
} Both;

// Bilinearly, from two frames of four channels and one size.
FUNCTION Both read_both(Pixels start, Pixels end, float4 position) {
    const float4 last = make4(start.width - 1.0f, start.height - 1.0f, start.width - 1.0f, start.height - 1.0f);
    const float4 at = clamp(position, all4(0.0f), last);
    const int4 corner = convert_int4(fmin(at, last - 0.5f));
    const float8 past = by_frame(at - convert_float4(corner));
    const float8 across = SHUFFLE_HALVES(past, 0, 0, 0, 0), down = SHUFFLE_HALVES(past, 1, 1, 1, 1);
    const int right = start.width > 1 ? 4 : 0, below = start.height > 1 ? start.stride : 0;
    GLOBAL const float* first = start.data + LANE(corner, 1) * start.stride + 4 * LANE(corner, 0);
    GLOBAL const float* second = end.data + LANE(corner, 3) * start.stride + 4 * LANE(corner, 2);
    EXPECT(first + ROWS_AHEAD * below);
    EXPECT(second + ROWS_AHEAD * below);
#define TAP(offset) join(vload4(0, first + offset), vload4(0, second + offset))
    const float8 upper_rise = TAP(right) - TAP(0), lower_rise = TAP(below + right) - TAP(below);
    const float8 upper = TAP(0) + upper_rise * across, drop = TAP(below) + lower_rise * across - upper;
#undef TAP
    const Both both = {upper + drop * down, MIX(upper_rise, lower_rise, down), drop};
    return both;
}

FUNCTION bool inside(float x, float y, int width, int height) {
    return (x >= -0.5f) & (y >= -0.5f) & (x <= width - 0.5f) & (y <= height - 0.5f);
}
