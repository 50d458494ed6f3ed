#include "effect.h"

#include <cmath>
#include <cstdarg>
#include <cstdio>
#include <cstdlib>

namespace {

const std::map<std::string, std::pair<const char*, int>> depths = {
    {"uint8", {kOfxBitDepthByte, 1}}, {"uint16", {kOfxBitDepthShort, 2}}, {"float16", {kOfxBitDepthHalf, 2}}, {"float32", {kOfxBitDepthFloat, 4}}};

struct Image : PropertySet {
    std::shared_ptr<Picture> picture;
};

std::vector<Value> corners(OfxRectI box) { return {box.x1, box.y1, box.x2, box.y2}; }

OfxStatus lend(std::shared_ptr<Picture> picture, OfxRectI region, OfxPropertySetHandle* handle) {
    auto* image = new Image;
    const char* components = picture->channels == 4 ? kOfxImageComponentRGBA : picture->channels == 3 ? kOfxImageComponentRGB : kOfxImageComponentAlpha;
    const auto scale = [](int axis) { return quirks.count("wrong_image_scale") ? 1 / current_action->scale[axis] : current_action->scale[axis]; };
    image->values = {{kOfxImagePropData, {static_cast<void*>(picture->bottom)}},
                     {kOfxImagePropBounds, corners(picture->bounds)},
                     {kOfxImagePropRegionOfDefinition, corners(region)},
                     {kOfxImagePropRowBytes, {int(picture->step)}},
                     {kOfxImagePropUniqueIdentifier, {std::string("never changes")}},
                     {kOfxImageEffectPropRenderScale, {scale(0), scale(1)}},
                     {kOfxImageEffectPropComponents, {std::string(components)}},
                     {kOfxImageEffectPropPixelDepth, {std::string(depths.at(picture->type).first)}}};
    image->picture = std::move(picture);
    current_action->images.insert(*handle = image);
    return kOfxStatOK;
}

bool is_declared(const std::string& clip, double time) {
    const std::vector<Value>& ends = current_action->declared->values.at("OfxImageClipPropFrameRange_" + clip);
    for (std::size_t index = 0; index + 1 < ends.size(); index += 2)
        if (std::get<double>(ends[index]) <= time && time <= std::get<double>(ends[index + 1])) return true;
    return false;
}

OfxStatus get_image(OfxImageClipHandle clip, OfxTime time, const OfxRectD*, OfxPropertySetHandle* handle) {
    if (!current_action || !current_action->may_fetch) return fault("fetched outside a render or a change"), kOfxStatFailed;
    if (clip->name == kOfxImageEffectOutputClipName)
        return current_action->output ? lend(current_action->output, current_action->output_region, handle) : kOfxStatFailed;
    const std::string what = clip->name + " " + std::to_string(int(time));
    if (!clip->properties.get<int>(kOfxImageClipPropConnected)) return fault("fetched the unconnected " + what), kOfxStatFailed;
    if (!clip->properties.get<int>(kOfxImageEffectPropTemporalClipAccess) || !clip->owner->properties.get<int>(kOfxImageEffectPropTemporalClipAccess))
        return fault("fetched without temporal access"), kOfxStatFailed;
    if (current_action->declared && !is_declared(clip->name, time)) return fault("fetched the undeclared " + what), kOfxStatFailed;
    record("fetch", what);
    const auto found = clip->frames.find(int(time));
    const auto picture = clip->upstream ? render_upstream(*clip->upstream, time, current_action->scale) : found == clip->frames.end() ? nullptr : found->second;
    return picture ? lend(picture, picture->bounds, handle) : kOfxStatFailed;
}

OfxImageEffectSuiteV1 effect_suite() {
    OfxImageEffectSuiteV1 suite = {};
    suite.getPropertySet = [](auto effect, auto* to) { return *to = &effect->properties, kOfxStatOK; };
    suite.getParamSet = [](auto effect, auto* to) { return *to = reinterpret_cast<OfxParamSetHandle>(effect), kOfxStatOK; };
    suite.clipDefine = [](auto effect, auto name, auto* to) {
        OfxImageClipStruct& clip = effect->clips[name];
        clip.name = name, clip.properties.open = true;
        return *to = &clip.properties, kOfxStatOK;
    };
    suite.clipGetHandle = [](auto effect, auto name, auto* to, auto* properties) {
        const auto found = effect->clips.find(name);
        if (found == effect->clips.end()) return fault(std::string("asked for the undefined clip ") + name), kOfxStatErrBadHandle;
        if (properties) *properties = &found->second.properties;
        return *to = &found->second, kOfxStatOK;
    };
    suite.clipGetImage = get_image;
    suite.clipReleaseImage = [](OfxPropertySetHandle image) {
        if (!current_action || !current_action->images.erase(image)) return fault("released an image that it did not hold"), kOfxStatErrBadHandle;
        return delete static_cast<Image*>(image), kOfxStatOK;
    };
    suite.clipGetRegionOfDefinition = [](OfxImageClipHandle clip, OfxTime time, OfxRectD* to) {
        while (clip->upstream) clip = &clip->upstream->clips.at(kOfxImageEffectSimpleSourceClipName);
        if (clip->regions.empty()) return kOfxStatFailed;
        const auto found = clip->regions.lower_bound(int(time));
        return *to = (found == clip->regions.end() ? std::prev(found) : found)->second, kOfxStatOK;
    };
    suite.abort = [](OfxImageEffectHandle) { return int(current_action && std::chrono::steady_clock::now() >= current_action->abort_at); };
    return suite;
}

OfxStatus give_value(OfxParamHandle parameter, double time, va_list list) {
    if (auto* text = std::get_if<std::string>(&parameter->value)) *va_arg(list, const char**) = text->c_str();
    else if (auto* integer = std::get_if<int>(&parameter->value)) *va_arg(list, int*) = *integer;
    else {
        double value = std::get<double>(parameter->value);
        for (const auto& [start, a, b, c, d] : parameter->pieces)
            if (const double x = time - start; x >= 0) value = a + x * (b + x * (c + x * d));
        *va_arg(list, double*) = quirks.count("float_parameters") ? double(float(value)) : value;
    }
    va_end(list);
    return kOfxStatOK;
}

OfxStatus get_value_at(OfxParamHandle parameter, OfxTime time, ...) {
    va_list list;
    va_start(list, time);
    return give_value(parameter, time, list);
}

OfxStatus set_text(OfxParamHandle parameter, ...) {
    if (!current_action || !current_action->may_fetch || current_action->output) return fault("set a parameter outside a change"), kOfxStatFailed;
    va_list list;
    va_start(list, parameter);
    std::get<std::string>(parameter->value) = va_arg(list, const char*);
    va_end(list);
    return kOfxStatOK;
}

// The functions that hosts get wrong, such as integrals and the list of keys, are left null, as is the one that
// renders may not call.
OfxParameterSuiteV1 parameter_suite() {
    OfxParameterSuiteV1 suite = {};
    suite.paramDefine = [](auto set, auto type, auto name, auto* to) {
        Effect& effect = *reinterpret_cast<Effect*>(set);
        if (effect.parameters.count(name)) return fault(std::string("defined twice: ") + name), kOfxStatErrExists;
        effect.order.push_back(name);
        OfxParamStruct& parameter = effect.parameters[name];
        parameter.type = type, parameter.properties.open = true;
        return *to = &parameter.properties, kOfxStatOK;
    };
    suite.paramGetHandle = [](auto set, auto name, auto* to, auto*) {
        auto& parameters = reinterpret_cast<Effect*>(set)->parameters;
        const auto found = parameters.find(name);
        if (found == parameters.end()) return fault(std::string("asked for the undefined parameter ") + name), kOfxStatErrUnknown;
        return *to = &found->second, kOfxStatOK;
    };
    suite.paramGetValueAtTime = get_value_at;
    suite.paramSetValue = set_text;
    return suite;
}

template <bool persistent>
OfxStatus show(void* effect, const char*, const char*, const char* format, ...) {
    char text[4096];
    va_list list;
    va_start(list, format);
    std::vsnprintf(text, sizeof text, format, list);
    va_end(list);
    if (persistent) static_cast<Effect*>(effect)->in_error = true;
    return record("message", text), kOfxStatOK;
}

}  // namespace

Picture::Picture(OfxRectI box, int count, const std::string& name)
    : bounds(box),
      channels(count),
      type(name),
      row_size(std::ptrdiff_t(box.x2 - box.x1) * count * depths.at(name).second),
      step((row_size + (quirks.count("padded_rows") ? 52 : 0)) * (quirks.count("negative_rows") ? -1 : 1)),
      memory(std::size_t(std::abs(step)) * (box.y2 - box.y1), '\x3c'),
      bottom(memory.data() + (step < 0 ? memory.size() + step : 0)) {}

const void* fetch_suite(OfxPropertySetHandle, const char* name, int version) {
    static const auto properties = property_suite();
    static const auto effects = effect_suite();
    static const auto parameters = parameter_suite();
    static const OfxMessageSuiteV2 messages = {show<false>, show<true>, [](void* effect) { return static_cast<Effect*>(effect)->in_error = false, kOfxStatOK; }};
    static const OfxMessageSuiteV2 hollow = {show<false>, nullptr, [](void*) -> OfxStatus { std::abort(); }};
    const std::string suite = name;
    if (suite == kOfxMessageSuite && version == 2) return quirks.count("hollow_messages") ? &hollow : quirks.count("old_messages") ? nullptr : &messages;
    if (version != 1) return nullptr;
    if (suite == kOfxMessageSuite) return &messages;
    if (suite == kOfxPropertySuite) return &properties;
    if (suite == kOfxParameterSuite) return &parameters;
    return suite == kOfxImageEffectSuite ? &effects : nullptr;
}
