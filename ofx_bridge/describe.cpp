#include "describe.h"

#include <set>

#include "generated.h"

namespace {

void set_label(Properties properties, const char* label) {
    for (const char* name : {kOfxPropLabel, kOfxPropShortLabel, kOfxPropLongLabel}) properties.set(name, label);
}

Properties define_clip(OfxImageEffectHandle effect, const char* name) {
    Properties clip;
    host.effects->clipDefine(effect, name, &clip.handle);
    clip.set_all(kOfxImageEffectPropSupportedComponents, {kOfxImageComponentRGBA, kOfxImageComponentRGB, kOfxImageComponentAlpha});
    clip.set(kOfxImageEffectPropSupportsTiles, 0);
    return clip;
}

Properties define_parameter(OfxImageEffectHandle effect, const char* type, const char* name) {
    Properties parameter;
    if (host.parameters->paramDefine(parameters_of(effect), type, name, &parameter.handle) != kOfxStatOK)
        throw Failure(std::string("The host refuses the parameter ") + name + ".");
    return parameter;
}

// Resolve holds a number within 1 unless it has both ranges.
template <class Number>
void set_ranges(Properties properties, const Parameter& row) {
    properties.set(kOfxParamPropDefault, Number(row.initial));
    properties.set(kOfxParamPropMin, Number(row.least));
    properties.set(kOfxParamPropMax, Number(row.most));
    properties.set(kOfxParamPropDisplayMin, Number(row.shown_least));
    properties.set(kOfxParamPropDisplayMax, Number(row.shown_most));
}

Properties define_value(OfxImageEffectHandle effect, const Parameter& row) {
    Properties properties;
    switch (row.type) {
    case Type::button:
        return define_parameter(effect, kOfxParamTypePushButton, row.name);
    case Type::choice:
        properties = define_parameter(effect, kOfxParamTypeChoice, row.name);
        properties.set_all(kOfxParamPropChoiceOption, row.choices);
        properties.set(kOfxParamPropDefault, int(row.initial));
        break;
    case Type::toggle:
        properties = define_parameter(effect, kOfxParamTypeBoolean, row.name);
        properties.set(kOfxParamPropDefault, int(row.initial));
        break;
    case Type::integer:
        set_ranges<int>(properties = define_parameter(effect, kOfxParamTypeInteger, row.name), row);
        break;
    case Type::number:
    case Type::curve:
        set_ranges<double>(properties = define_parameter(effect, kOfxParamTypeDouble, row.name), row);
        properties.set(kOfxParamPropDigits, 4);
        properties.set(kOfxParamPropIncrement, 0.01);
        break;
    case Type::text:
    case Type::path:
        properties = define_parameter(effect, kOfxParamTypeString, row.name);
        properties.set(kOfxParamPropDefault, row.initial_text);
        properties.set(kOfxParamPropStringMode, row.type == Type::path ? kOfxParamStringIsFilePath : kOfxParamStringIsSingleLine);
        if (row.type == Type::path) properties.set(kOfxParamPropStringFilePathExists, 0);  // a pattern names no one file
    }
    properties.set(kOfxParamPropAnimates, int(row.type == Type::curve));
    // A speed decides every later frame, wherever its key is.
    if (row.type == Type::curve) properties.set(kOfxParamPropCacheInvalidation, kOfxParamInvalidateAll);
    return properties;
}

}  // namespace

std::vector<Parameter> parameters_in(const std::string& context) {
    std::vector<Parameter> rows;
    for (const Parameter& row : std::vector<Parameter>{PARAMETERS})
        if (!row.sets_timing || context != kOfxImageEffectContextRetimer) rows.push_back(row);
    return rows;
}

std::vector<std::string> inputs_in(const std::string& context) {
    std::vector<std::string> inputs = {INPUTS};
    if (context != kOfxImageEffectContextGeneral) inputs.resize(1);
    return inputs;
}

void describe(OfxImageEffectHandle effect) {
    const Properties properties = properties_of(effect);
    set_label(properties, "Twinshutter");
    properties.set(kOfxImageEffectPluginPropGrouping, "Time");
    properties.set(kOfxPropPluginDescription, "Retimes dual-exposure and ordinary plates.");
    properties.set_all(kOfxImageEffectPropSupportedContexts,
                       {kOfxImageEffectContextGeneral, kOfxImageEffectContextFilter, kOfxImageEffectContextRetimer});
    properties.set_all(kOfxImageEffectPropSupportedPixelDepths, {kOfxBitDepthFloat, kOfxBitDepthHalf, kOfxBitDepthShort, kOfxBitDepthByte});
    properties.set(kOfxImageEffectPluginRenderThreadSafety, kOfxImageEffectRenderFullySafe);
    properties.set(kOfxImageEffectPluginPropHostFrameThreading, 0);
    properties.set(kOfxImageEffectPropSupportsMultiResolution, 1);
    properties.set(kOfxImageEffectPropSupportsTiles, 0);
    properties.set(kOfxImageEffectPropTemporalClipAccess, 1);
    properties.set(kOfxImageEffectPropSupportsMultipleClipDepths, 1);
}

void describe_in_context(OfxImageEffectHandle effect, const std::string& context) {
    define_clip(effect, kOfxImageEffectOutputClipName);
    for (const std::string& input : inputs_in(context)) {
        const Properties clip = define_clip(effect, input.c_str());
        clip.set(kOfxImageEffectPropTemporalClipAccess, 1);
        clip.set(kOfxImageClipPropOptional, int(input != kOfxImageEffectSimpleSourceClipName));
    }
    if (context == kOfxImageEffectContextRetimer) define_parameter(effect, kOfxParamTypeDouble, kOfxImageEffectRetimerParamName);

    std::set<std::string> groups;
    for (const Parameter& row : parameters_in(context)) {
        const std::string group = std::string("group_") + row.group;
        if (groups.insert(group).second) {
            const Properties properties = define_parameter(effect, kOfxParamTypeGroup, group.c_str());
            set_label(properties, row.group);
            properties.set(kOfxParamPropGroupOpen, int(groups.size() <= OPEN_GROUPS));
        }
        const Properties properties = define_value(effect, row);
        set_label(properties, row.label);
        properties.set(kOfxParamPropScriptName, row.name);
        properties.set(kOfxParamPropHint, row.hint);
        properties.set(kOfxParamPropParent, group.c_str());
        properties.set(kOfxParamPropSecret, int(row.hidden));
    }
}
