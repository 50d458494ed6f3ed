// Small copies of frames, on which motion is measured.
#pragma once

// Averages the first `channels` over 2x2 blocks into four lanes; one channel fills three.
// A value at or above `clip` makes its block huge, which marks it as clipped at every coarser size too.
FUNCTION void halve(Site site, OUT Pixels half_size, Pixels image, int channels, float clip) {
    float4 total = all4(0.0f);
    UNROLL
    for (int corner = 0; corner < 4; ++corner) {
        const int x = min(2 * site.x + (corner & 1), image.width - 1);
        const int y = min(2 * site.y + corner / 2, image.height - 1);
        const float4 value = load_colour(pixel(image, x, y), channels);
        total += value < clip ? value : all4(1e9f);
    }
    vstore4(total * 0.25f, 0, pixel(half_size, site.x, site.y));
}

// Close to a logarithm above `knee` and linear below, from 0 upwards.
#define TONE(light, knee, scale) ((sqrt(sqrt((light) * (1.0f / (knee)) + 1.0f)) - 1.0f) * (scale))

// Tones as luma and two colour differences.
FUNCTION void tone_map(Site site, OUT Planes tones, Pixels image, float knee, float scale) {
    GLOBAL const float* from = image.data + (wide)site.y * image.stride + 4 * site.x;
    float tone[3];
    UNROLL
    for (int channel = 0; channel < 3; ++channel)
        tone[channel] = TONE(fmax(from[channel], 0.0f), knee, scale);
    const float luma = 0.3f * tone[0] + 0.5f * tone[1] + 0.2f * tone[2];
    AT(tones, 0, site.x, site.y) = luma;
    AT(tones, 1, site.x, site.y) = tone[0] - luma;
    AT(tones, 2, site.x, site.y) = tone[2] - luma;
}
