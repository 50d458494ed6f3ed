// The arrays that kernels take, and how to read them. A kernel's first array is its output, and sets its grid.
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

FUNCTION float sample_plane(Planes planes, int index, Cell cell) {
    GLOBAL const float* plane = &AT(planes, index, 0, 0);
    const int top = cell.top * planes.width, bottom = cell.bottom * planes.width;
    const float upper = MIX(plane[top + cell.left], plane[top + cell.right], cell.across);
    const float lower = MIX(plane[bottom + cell.left], plane[bottom + cell.right], cell.across);
    return MIX(upper, lower, cell.down);
}

FUNCTION bool inside(float x, float y, int width, int height) {
    return (x >= -0.5f) & (y >= -0.5f) & (x <= width - 0.5f) & (y <= height - 0.5f);
}
