// What the networks' features are made with. Their sites are 2x2 blocks, and four lanes are a block's pixels.
#pragma once

FUNCTION float4 load_block(Planes planes, int index, int x, int y) {
    const int left = clamp(2 * x, 0, planes.width - 1), right = clamp(2 * x + 1, 0, planes.width - 1);
    const int top = clamp(2 * y, 0, planes.height - 1), bottom = clamp(2 * y + 1, 0, planes.height - 1);
    return make4(AT(planes, index, left, top), AT(planes, index, right, top), AT(planes, index, left, bottom),
                 AT(planes, index, right, bottom));
}

// Keeps the sign, and tends to 2.
FUNCTION float saturated(float value) { return 2.0f * value / (fabs(value) + 2.0f); }
