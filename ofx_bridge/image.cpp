#include "image.h"

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstring>
#include <future>
#include <thread>

namespace {

constexpr std::size_t bytes_for_a_thread = 4 << 20;
constexpr unsigned most_threads = 8;  // more do not make memory faster

// Runs `work` for each row from 0 to `count`.
template <class Work>
void for_rows(int count, std::size_t bytes, Work work) {
    static const unsigned cores = std::clamp(std::thread::hardware_concurrency(), 1u, most_threads);
    const long long parts = static_cast<long long>(std::min<std::size_t>(cores, 1 + bytes / bytes_for_a_thread));
    const auto part = [&](long long index) {
        for (auto row = index * count / parts; row < (index + 1) * count / parts; ++row) work(int(row));
    };
    std::vector<std::future<void>> others;
    for (long long index = 1; index < parts; ++index) others.push_back(std::async(std::launch::async, part, index));
    part(0);
}

using Digest = std::array<std::uint64_t, 2>;

std::uint64_t folded_product(std::uint64_t a, std::uint64_t b) {
    const __uint128_t product = __uint128_t(a) * b;
    return std::uint64_t(product) ^ std::uint64_t(product >> 64);
}

// Four independent chains of multiplications keep up with memory. It guards against chance, and not against malice.
Digest digest_of(const char* bytes, std::size_t size) {
    // The fractions of the roots of the first primes.
    constexpr std::uint64_t keys[] = {0x6a09e667f3bcc909, 0xbb67ae8584caa73b, 0x3c6ef372fe94f82b, 0xa54ff53a5f1d36f1, 0x510e527fade682d1};
    std::uint64_t chains[] = {keys[0], keys[1], keys[2], keys[3]};
    const auto absorb = [&](const char* block) {
#pragma GCC unroll 4
        for (int chain = 0; chain < 4; ++chain) {
            std::uint64_t words[2];
            std::memcpy(words, block + sizeof words * chain, sizeof words);
            const std::uint64_t mixed = chains[chain] ^ words[0];
            chains[chain] = mixed + folded_product(mixed, words[1] ^ keys[4]);  // the sum survives a factor of 0
        }
    };
    char last[64] = {};
    const char* end = bytes + size / sizeof last * sizeof last;
    for (; bytes < end; bytes += sizeof last) absorb(bytes);
    std::memcpy(last, end, size % sizeof last);
    absorb(last);
    const auto joined = [&](int a, int b) { return folded_product(chains[a] ^ keys[b], chains[b] ^ keys[4]); };
    return {joined(0, 1) + joined(2, 3), joined(1, 2) + joined(3, 0)};
}

}  // namespace

OfxRectI intersection(OfxRectI a, OfxRectI b) {
    const int x = std::max(a.x1, b.x1), y = std::max(a.y1, b.y1);
    return {x, y, std::max(std::min(a.x2, b.x2), x), std::max(std::min(a.y2, b.y2), y)};
}

std::unique_ptr<Image> Image::fetch(OfxImageClipHandle clip, double time, const OfxRectD* region) {
    Properties properties;
    const OfxStatus status = host.effects->clipGetImage(clip, time, region, &properties.handle);
    if (status == kOfxStatErrMemory) throw Failure("The host has no memory for a frame. Free some.");
    if (status != kOfxStatOK || !properties.handle) return nullptr;

    std::unique_ptr<Image> image(new Image(properties));
    const OfxRectI bounds = image->bounds_ = properties.rectangle(kOfxImagePropBounds);
    image->data_ = static_cast<char*>(properties.pointer(kOfxImagePropData));
    image->row_bytes_ = properties.integer(kOfxImagePropRowBytes);
    if (!image->data_ || bounds.x2 <= bounds.x1 || bounds.y2 <= bounds.y1) return nullptr;

    const std::string components = properties.text(kOfxImageEffectPropComponents), depth = properties.text(kOfxImageEffectPropPixelDepth);
    image->channels_ = components == kOfxImageComponentRGBA ? 4 : components == kOfxImageComponentRGB ? 3 : components == kOfxImageComponentAlpha;
    const struct {
        const char *depth, *type;
        int size;
    } types[] = {{kOfxBitDepthByte, "uint8", 1}, {kOfxBitDepthShort, "uint16", 2}, {kOfxBitDepthHalf, "float16", 2}, {kOfxBitDepthFloat, "float32", 4}};
    for (const auto& type : types)
        if (depth == type.depth) image->type_ = type.type, image->pixel_size_ = type.size * image->channels_;
    if (!image->pixel_size_) throw Failure("Twinshutter cannot read " + components + " in " + depth + ". Give it RGBA.");
    return image;
}

std::string Image::digest() const {
    std::vector<Digest> rows(std::size_t(bounds_.y2 - bounds_.y1));
    for_rows(int(rows.size()), bytes(bounds_), [&](int row) { rows[row] = digest_of(at(bounds_.x1, bounds_.y1 + row), row_size(bounds_)); });
    const Digest whole = digest_of(reinterpret_cast<const char*>(rows.data()), rows.size() * sizeof(Digest));
    return {reinterpret_cast<const char*>(whole.data()), sizeof whole};
}

void Image::copy_to(char* packed) const {
    const std::size_t size = row_size(bounds_);
    for_rows(bounds_.y2 - bounds_.y1, bytes(bounds_), [&](int row) { std::memcpy(packed + row * size, at(bounds_.x1, bounds_.y2 - 1 - row), size); });
}

void Image::copy_from(const char* packed, OfxRectI window) const {
    const std::size_t size = row_size(window);
    if (!size) return;
    for_rows(window.y2 - window.y1, bytes(window), [&](int row) { std::memcpy(at(window.x1, window.y2 - 1 - row), packed + row * size, size); });
}

void Image::clear(OfxRectI window) const {
    for (int y = window.y1; y < window.y2 && row_size(window); ++y) std::memset(at(window.x1, y), 0, row_size(window));
}
