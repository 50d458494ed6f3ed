// A strict OpenFX host for tests and benchmarks: test_host PLUGIN QUIRK...
// It reads commands from standard input, as messages of ../message.h, and answers each on standard output with what was
// recorded meanwhile. driver.py is its other half.
#include <dlfcn.h>

#include <cmath>
#include <cstdio>
#include <future>
#include <iostream>
#include <sstream>
#include <utility>

#include "../message.h"
#include "effect.h"

namespace {

OfxPlugin* plugin;
std::map<std::string, Effect> effects;
std::mutex recording;
Message records;

std::string text_of(const std::vector<Value>& values) {
    std::ostringstream text;
    text.precision(17);
    for (const Value& value : values) std::visit([&](const auto& item) { text << '\t' << item; }, value);
    return text.str();
}

OfxStatus act(const char* name, Effect* effect, PropertySet* in = nullptr, PropertySet* out = nullptr, Action action = {}) {
    Action* outer = std::exchange(current_action, &action);
    const OfxStatus status = plugin->mainEntry(name, effect, in, out);
    if (!action.images.empty()) fault(std::string("leaked an image in ") + name);
    current_action = outer;
    return status;
}

void require(OfxStatus status, const char* action) {
    if (status != kOfxStatOK) fault(std::string(action) + " did not return OK");
}

void create(Effect& effect, const std::string& context) {
    effect.properties.open = true;
    require(act(kOfxActionDescribe, &effect), "Describe");
    PropertySet in = {{{kOfxImageEffectPropContext, {context}}}};
    require(act(kOfxImageEffectActionDescribeInContext, &effect, &in), "DescribeInContext");
    for (auto& [name, clip] : effect.clips) {
        clip.owner = &effect;
        clip.properties.values[kOfxImageClipPropConnected] = {int(quirks.count("phantom_clips"))};
        clip.properties.values[kOfxImageEffectPropFrameRange] = {0.0, 0.0};
        for (const auto& [key, values] : clip.properties.values) record("clip", name + '\t' + key + text_of(values));
    }
    for (const std::string& name : effect.order) {
        OfxParamStruct& parameter = effect.parameters[name];
        const auto initial = parameter.properties.values.find(kOfxParamPropDefault);
        parameter.value = initial == parameter.properties.values.end() ? Value(0.0) : initial->second.at(0);
        record("parameter", name + "\ttype\t" + parameter.type);
        for (const auto& [key, values] : parameter.properties.values) record("parameter", name + '\t' + key + text_of(values));
    }
    effect.properties.values[kOfxImageEffectPropContext] = {context};
    effect.properties.values[kOfxPropInstanceData] = {static_cast<void*>(nullptr)};
    effect.properties.open = false;
    require(act(kOfxActionCreateInstance, &effect), "CreateInstance");
}

struct Render {
    double time;
    std::array<double, 2> scale;
    double shrink = 1;  // of the images, without the render scale saying so
    double abort_after = -1;  // seconds
    std::vector<double> window = {};
};

// Every action that a host takes for one frame, in their order.
std::shared_ptr<Picture> render(Effect& effect, const Render& job) {
    PropertySet in = {{{kOfxPropTime, {job.time}}, {kOfxImageEffectPropRenderScale, {job.scale[0], job.scale[1]}}}};
    OfxImageClipStruct& source = effect.clips.at(kOfxImageEffectSimpleSourceClipName);
    OfxRectD own = {0, 0, 64, 64};
    static_cast<const OfxImageEffectSuiteV1*>(fetch_suite(nullptr, kOfxImageEffectSuite, 1))->clipGetRegionOfDefinition(&source, job.time, &own);
    PropertySet region = {{{kOfxImageEffectPropRegionOfDefinition, {own.x1, own.y1, own.x2, own.y2}}}};
    act(kOfxImageEffectActionGetRegionOfDefinition, &effect, &in, &region);
    if (effect.in_error && quirks.count("errors_block")) return fault("an error was left showing"), nullptr;

    const double aspect = source.properties.get(kOfxImagePropPixelAspectRatio, 1.0);
    const auto edge = [&](int index) {
        const double at = region.get(kOfxImageEffectPropRegionOfDefinition, 0.0, index) * job.scale[index % 2] * job.shrink / (index % 2 ? 1 : aspect);
        return int(index < 2 ? std::floor(at + 1e-6) : std::ceil(at - 1e-6));
    };
    const OfxRectI bounds = {edge(0), edge(1), edge(2), edge(3)};
    auto& window = in.values[kOfxImageEffectPropRenderWindow] = {bounds.x1, bounds.y1, bounds.x2, bounds.y2};
    for (std::size_t index = 0; index < job.window.size(); ++index) window[index] = int(job.window[index]);

    PropertySet identity = {{{kOfxPropName, {std::string()}}, {kOfxPropTime, {job.time}}}};
    if (act(kOfxImageEffectActionIsIdentity, &effect, &in, &identity) == kOfxStatOK) {
        record("identity", text_of(identity.values[kOfxPropTime]));
        return effect.clips.at(identity.get<std::string>(kOfxPropName)).frames.at(int(identity.get(kOfxPropTime, 0.0)));
    }
    PropertySet interest, needed;
    for (const auto& [name, clip] : effect.clips) {
        interest.values["OfxImageClipPropRoI_" + name] = region.values[kOfxImageEffectPropRegionOfDefinition];
        needed.values["OfxImageClipPropFrameRange_" + name] = {job.time, job.time};
    }
    act(kOfxImageEffectActionGetRegionsOfInterest, &effect, &in, &interest);
    PropertySet at_time = {{{kOfxPropTime, {job.time}}}};
    if (act(kOfxImageEffectActionGetFramesNeeded, &effect, &at_time, &needed) == kOfxStatFailed) return nullptr;
    record("needed", text_of(needed.values["OfxImageClipPropFrameRange_Source"]));

    // Hosts keep their buffers, so a fresh one's page faults are not the plug-in's cost.
    thread_local std::shared_ptr<Picture> spare;
    const bool fits = spare && spare.use_count() == 1 && job.window.empty() && spare->type == effect.type && spare->channels == effect.channels &&
                      !std::memcmp(&spare->bounds, &bounds, sizeof bounds);
    const auto output = spare = fits ? spare : std::make_shared<Picture>(bounds, effect.channels, effect.type);
    Action action;
    action.may_fetch = true, action.declared = &needed, action.scale = job.scale, action.output = output, action.output_region = bounds;
    if (job.abort_after >= 0) action.abort_at = std::chrono::steady_clock::now() + std::chrono::microseconds(long(job.abort_after * 1e6));
    const bool failed = act(kOfxImageEffectActionRender, &effect, &in, nullptr, action) != kOfxStatOK;
    if (failed) record("failed", "");
    return failed && !quirks.count("ignores_failure") ? nullptr : output;
}

void record_picture(const std::string& key, Picture& picture, bool with_pixels) {
    const OfxRectI box = picture.bounds;
    std::string pixels;
    for (int row = 0; with_pixels && row < box.y2 - box.y1; ++row) pixels.append(picture.row(row), std::size_t(picture.row_size));
    const std::lock_guard<std::mutex> lock(recording);
    records.insert(records.end(), {"picture", key + text_of({box.x1, box.y1, box.x2, box.y2, picture.channels, picture.type}), "pixels", pixels});
}

// Each job is a node's name and: time, scale x and y, shrink, when to abort, whether pixels are wanted, and perhaps a window.
void render_all(const Message& jobs) {
    const auto run = [&](std::size_t index) {
        const auto n = unpacked(jobs[index + 1]);
        const auto started = std::chrono::steady_clock::now();
        const auto picture = render(effects.at(jobs[index]), {n[0], {n[1], n[2]}, n[3], n[4], {n.begin() + 6, n.end()}});
        record("seconds", text_of({std::chrono::duration<double>(std::chrono::steady_clock::now() - started).count()}));
        if (picture) record_picture(std::to_string(index / 2), *picture, n[5] != 0);
    };
    std::vector<std::future<void>> others;
    for (std::size_t index = 2; index < jobs.size(); index += 2) others.push_back(std::async(std::launch::async, run, index));
    run(0);
}

void connect(OfxImageClipStruct& clip, double first, double last, double aspect) {
    clip.properties.values[kOfxImageClipPropConnected] = {1};
    clip.properties.values[kOfxImageEffectPropFrameRange] = {first, last};
    clip.properties.values[kOfxImagePropPixelAspectRatio] = {aspect};
}

// Its numbers are the time, the channels, the bounds in pixels and the region of definition.
void set_frame(OfxImageClipStruct& clip, const std::vector<double>& n, const std::string& type, const std::string& pixels) {
    const auto picture = std::make_shared<Picture>(OfxRectI{int(n[2]), int(n[3]), int(n[4]), int(n[5])}, int(n[1]), type);
    for (int row = 0; row < n[5] - n[3]; ++row) pixels.copy(picture->row(row), std::size_t(picture->row_size), std::size_t(row * picture->row_size));
    clip.frames[int(n[0])] = picture;
    clip.regions[int(n[0])] = {n[6], n[7], n[8], n[9]};
}

void set_value(OfxParamStruct& parameter, const std::string& field) {
    const auto n = unpacked(field);
    parameter.pieces.clear();
    if (std::holds_alternative<std::string>(parameter.value)) parameter.value = field;
    else if (std::holds_alternative<int>(parameter.value)) parameter.value = int(n.at(0));
    else parameter.value = n.at(0);
    for (std::size_t at = 1; parameter.type == kOfxParamTypeDouble && at < n.size(); at += 5)
        parameter.pieces.push_back({n[at], n[at + 1], n[at + 2], n[at + 3], n[at + 4]});
}

void press(Effect& effect, const std::string& button) {
    PropertySet in = {{{kOfxPropType, {std::string(kOfxTypeParameter)}}, {kOfxPropName, {button}}, {kOfxPropTime, {0.0}},
                       {kOfxPropChangeReason, {std::string(kOfxChangeUserEdited)}}, {kOfxImageEffectPropRenderScale, {1.0, 1.0}}}};
    Action action;
    action.may_fetch = true;
    act(kOfxActionInstanceChanged, &effect, &in, nullptr, action);
}

void obey(const Message& words) {
    const std::string& verb = words[0];
    if (verb == "render") return render_all({words.begin() + 1, words.end()});
    Effect& effect = effects[words.at(1)];
    if (verb == "create") create(effect, words.at(2));
    else if (verb == "set") set_value(effect.parameters.at(words.at(2)), words.at(3));
    else if (verb == "get") record("value", std::get<std::string>(effect.parameters.at(words.at(2)).value));
    else if (verb == "press") press(effect, words.at(2));
    else if (verb == "frame") set_frame(effect.clips.at(words.at(2)), unpacked(words.at(3)), words.at(4), words.at(5));
    else if (verb == "output") effect.channels = std::stoi(words.at(2)), effect.type = words.at(3);
    else if (verb == "connect") {
        const auto n = unpacked(words.at(3));
        connect(effect.clips.at(words.at(2)), n.at(0), n.at(1), n.at(2));
        effect.clips.at(words[2]).upstream = words.size() > 4 ? &effects.at(words[4]) : nullptr;
    } else if (verb == "domain") {
        PropertySet out = {{{kOfxImageEffectPropFrameRange, {0.0, 0.0}}}};
        if (act(kOfxImageEffectActionGetTimeDomain, &effect, nullptr, &out) == kOfxStatOK) record("domain", text_of(out.values.begin()->second));
    } else if (verb == "preferences") {
        PropertySet out = {{{kOfxImageEffectFrameVarying, {0}}, {kOfxImageClipPropContinuousSamples, {0}},
                            {"OfxImageClipPropDepth_Output", {std::string("unchanged")}}}};
        act(kOfxImageEffectActionGetClipPreferences, &effect, nullptr, &out);
        for (const auto& [key, values] : out.values) record("preference", key + text_of(values));
    }
}

}  // namespace

void record(const std::string& kind, const std::string& text) {
    const std::lock_guard<std::mutex> lock(recording);
    records.insert(records.end(), {kind, text});
}

void fault(const std::string& what) { record("fault", what); }

std::shared_ptr<Picture> render_upstream(Effect& effect, double time, std::array<double, 2> scale) { return render(effect, {time, scale}); }

int main(int count, char** arguments) {
    quirks = {arguments + 2, arguments + count};
    void* library = dlopen(arguments[1], RTLD_NOW | RTLD_LOCAL);
    if (!library) return std::fprintf(stderr, "%s\n", dlerror()), 1;
    plugin = reinterpret_cast<OfxPlugin* (*)(int)>(dlsym(library, "OfxGetPlugin"))(0);
    PropertySet features = {{{kOfxImageEffectPropSupportsMultipleClipDepths, {int(quirks.count("mixed_depths"))}}}};
    OfxHost host = {&features, fetch_suite};
    plugin->setHost(&host);
    require(act(kOfxActionLoad, nullptr), "Load");

    for (Envelope envelope; std::cin.read(reinterpret_cast<char*>(&envelope), sizeof envelope);) {
        std::string bytes(envelope.size, '\0');
        std::cin.read(bytes.data(), envelope.size);
        obey(decoded(bytes).value());
        records.insert(records.begin(), "records");
        std::cout << encoded(0, std::exchange(records, {})) << std::flush;
    }
    for (auto& [name, effect] : effects) act(kOfxActionDestroyInstance, &effect);
    act(kOfxActionUnload, nullptr);
    return dlclose(library);
}
