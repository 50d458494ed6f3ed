// The test host's nodes, and the suites through which a plug-in reaches them.
#pragma once

#include <array>
#include <atomic>
#include <chrono>
#include <memory>
#include <set>

#include "properties.h"

// How this host departs from the plainest reading of the specification. driver.py explains each.
inline std::set<std::string> quirks;

// Pixels as the host stores them: bottom row first, and with the row step that the quirks ask for.
struct Picture {
    Picture(OfxRectI bounds, int channels, const std::string& type);

    char* row(int from_top) { return bottom + (bounds.y2 - bounds.y1 - 1 - from_top) * step; }

    const OfxRectI bounds;
    const int channels;
    const std::string type;  // as numpy names it
    const std::ptrdiff_t row_size, step;
    std::vector<char> memory;
    char* const bottom;
};

struct OfxParamStruct {
    std::string type;
    PropertySet properties;
    Value value;
    std::vector<std::array<double, 5>> pieces;  // from each start on, a cubic in the time since then
};

struct OfxImageClipStruct {
    std::string name;
    PropertySet properties;
    OfxImageEffectHandle owner = nullptr;
    OfxImageEffectHandle upstream = nullptr;  // a node that is rendered for each fetch
    std::map<int, OfxRectD> regions;
    std::map<int, std::shared_ptr<Picture>> frames;
};

struct OfxImageEffectStruct {
    PropertySet properties;
    std::map<std::string, OfxImageClipStruct> clips;
    std::map<std::string, OfxParamStruct> parameters;
    std::vector<std::string> order;  // of the parameters
    int channels = 4;                // of the output
    std::string type = "float32";
    std::atomic<bool> in_error{false};
};
using Effect = OfxImageEffectStruct;

// What one thread is doing.
struct Action {
    bool may_fetch = false;
    const PropertySet* declared = nullptr;  // the frames needed, in a render
    std::array<double, 2> scale = {1, 1};
    std::shared_ptr<Picture> output;
    OfxRectI output_region = {};
    std::chrono::steady_clock::time_point abort_at = std::chrono::steady_clock::time_point::max();
    std::set<PropertySet*> images;  // not yet released
};
inline thread_local Action* current_action = nullptr;

// Things for the test to see: messages, faults and fetches.
void record(const std::string& kind, const std::string& text);

// Null if it failed.
std::shared_ptr<Picture> render_upstream(Effect& effect, double time, std::array<double, 2> scale);

const void* fetch_suite(OfxPropertySetHandle host, const char* name, int version);
