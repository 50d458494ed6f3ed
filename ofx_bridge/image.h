// An image of the host's. The engine gets and gives pixels in the host's own type, top row first and without padding.
#pragma once

#include <cstddef>
#include <memory>
#include <string>

#include "host.h"

class Image {
public:
    // Null if the host has none. Without a region, it gives what it has for the current render.
    static std::unique_ptr<Image> fetch(OfxImageClipHandle clip, double time, const OfxRectD* region);

    Image(const Image&) = delete;
    ~Image() { host.effects->clipReleaseImage(properties_.handle); }

    OfxRectI bounds() const { return bounds_; }
    OfxRectI region_of_definition() const { return properties_.rectangle(kOfxImagePropRegionOfDefinition); }
    int channels() const { return channels_; }
    const char* type() const { return type_; }  // as numpy names it
    std::size_t bytes(OfxRectI window) const { return row_size(window) * std::size_t(window.y2 - window.y1); }

    // Of every pixel, because hosts' own identifiers do not all change with the content.
    std::string digest() const;

    void copy_to(char* packed) const;
    void copy_from(const char* packed, OfxRectI window) const;
    void clear(OfxRectI window) const;

private:
    explicit Image(Properties properties) : properties_(properties) {}

    std::size_t row_size(OfxRectI window) const { return std::size_t(window.x2 - window.x1) * pixel_size_; }
    char* at(int x, int y) const { return data_ + (y - bounds_.y1) * row_bytes_ + std::size_t(x - bounds_.x1) * pixel_size_; }

    const Properties properties_;
    OfxRectI bounds_ = {};
    char* data_ = nullptr;
    std::ptrdiff_t row_bytes_ = 0;  // may be padded, or negative
    int channels_ = 0, pixel_size_ = 0;
    const char* type_ = nullptr;
};

OfxRectI intersection(OfxRectI a, OfxRectI b);
