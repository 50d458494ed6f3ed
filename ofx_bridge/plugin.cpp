// The OpenFX entry points and actions. Whatever depends on the timing or the pixels is asked of the engine.
#include <type_traits>
#include <utility>

#include "engine.h"
#include "generated.h"
#include "image.h"
#include "request.h"

namespace {

OfxStatus load() {
    const auto fetch = [](auto& suite, const char* name, int version) {
        suite = static_cast<std::remove_reference_t<decltype(suite)>>(host.handle->fetchSuite(host.handle->host, name, version));
        return suite != nullptr;
    };
    if (!host.handle || !fetch(host.properties, kOfxPropertySuite, 1) || !fetch(host.parameters, kOfxParameterSuite, 1) ||
        !fetch(host.effects, kOfxImageEffectSuite, 1))
        return kOfxStatErrMissingHostFeature;
    if (Properties{host.handle->host}.integer(kOfxImageEffectPropTemporalClipAccess, 0, 1) == 0) return kOfxStatErrMissingHostFeature;
    fetch(host.messages, kOfxMessageSuite, 1);
    // Some versions of Resolve give a second version in which only the first function is real.
    if (fetch(host.persistent_messages, kOfxMessageSuite, 2) && !host.persistent_messages->setPersistentMessage)
        host.persistent_messages = nullptr;
    return kOfxStatOK;
}

// For actions that have a default. What went wrong is left for the render to say, since hosts ask these at any time.
Message request_quietly(Instance& instance, const char* action, Properties arguments) {
    try {
        return request(instance, action, arguments);
    } catch (const Failure&) {
        return {};
    }
}

OfxStatus set_from(const Message& result, Properties out, const char* name) {
    if (result.empty()) return kOfxStatReplyDefault;
    out.set(name, unpacked(result[0]));
    return kOfxStatOK;
}

OfxStatus region_of_definition(Instance& instance, Properties in, Properties out) {
    instance.clear_error();
    return set_from(request_quietly(instance, "region", in), out, kOfxImageEffectPropRegionOfDefinition);
}

OfxStatus time_domain(Instance& instance, Properties, Properties out) {
    return set_from(request_quietly(instance, "domain", {}), out, kOfxImageEffectPropFrameRange);
}

// The result names clips, each followed by its numbers.
OfxStatus set_for_clips(const Message& result, Properties out, const std::string& prefix) {
    for (std::size_t index = 0; index < result.size(); index += 2) out.set((prefix + result[index]).c_str(), unpacked(result.at(index + 1)));
    return result.empty() ? kOfxStatReplyDefault : kOfxStatOK;
}

OfxStatus regions_of_interest(Instance& instance, Properties in, Properties out) {
    return set_for_clips(request_quietly(instance, "interest", in), out, "OfxImageClipPropRoI_");
}

OfxStatus frames_needed(Instance& instance, Properties in, Properties out) {
    instance.clear_error();
    Message needed = request_quietly(instance, "frames", in);
    // If the engine died just now, the render will start another, which must not fetch what was never declared.
    if (needed.empty()) needed = request_quietly(instance, "frames", in);
    return set_for_clips(needed, out, "OfxImageClipPropFrameRange_");
}

OfxStatus is_identity(Instance& instance, Properties in, Properties out) {
    if (request_quietly(instance, "identity", in).empty()) return kOfxStatReplyDefault;
    out.set(kOfxPropName, kOfxImageEffectSimpleSourceClipName);
    out.set(kOfxPropTime, in.number(kOfxPropTime));
    return kOfxStatOK;
}

OfxStatus clip_preferences(Instance& instance, Properties, Properties out) {
    out.set(kOfxImageEffectFrameVarying, 1);
    out.set(kOfxImageClipPropContinuousSamples, 1);
    // Recovered highlights pass 1, which only floats can hold. Hosts expect unlike depths only in the general context.
    const Properties features = {host.handle->host};
    if (instance.context != kOfxImageEffectContextGeneral || !features.integer(kOfxImageEffectPropSupportsMultipleClipDepths)) return kOfxStatOK;
    out.set("OfxImageClipPropDepth_" kOfxImageEffectOutputClipName, kOfxBitDepthFloat);
    return kOfxStatOK;
}

OfxStatus instance_changed(Instance& instance, Properties in, Properties) {
    instance.clear_error();
    const bool pressed = in.text(kOfxPropType) == kOfxTypeParameter && in.text(kOfxPropName) == "analyse";
    if (!pressed || in.text(kOfxPropChangeReason) != kOfxChangeUserEdited) return kOfxStatReplyDefault;
    instance.forget_error();
    const Message result = request(instance, "analyse", in);
    host.parameters->paramSetValue(instance.parameter("calibration"), result.at(0).c_str());
    return kOfxStatOK;
}

OfxStatus render(Instance& instance, Properties in, Properties) {
    instance.clear_error();
    try {
        request(instance, "render", in);
    } catch (const Failure&) {
        // A host that ignores the failure would show what the buffer held, which may be the untouched plate.
        if (const auto output = Image::fetch(instance.clip(kOfxImageEffectOutputClipName), in.number(kOfxPropTime), nullptr))
            output->clear(intersection(in.rectangle(kOfxImageEffectPropRenderWindow), output->bounds()));
        throw;
    }
    instance.forget_error();
    return kOfxStatOK;
}

OfxStatus act_on(Instance& instance, const std::string& action, Properties in, Properties out) {
    static constexpr std::pair<const char*, OfxStatus (*)(Instance&, Properties, Properties)> actions[] = {
        {kOfxImageEffectActionRender, render},
        {kOfxImageEffectActionGetRegionOfDefinition, region_of_definition},
        {kOfxImageEffectActionGetRegionsOfInterest, regions_of_interest},
        {kOfxImageEffectActionGetFramesNeeded, frames_needed},
        {kOfxImageEffectActionGetTimeDomain, time_domain},
        {kOfxImageEffectActionIsIdentity, is_identity},
        {kOfxImageEffectActionGetClipPreferences, clip_preferences},
        {kOfxActionInstanceChanged, instance_changed},
    };
    try {
        for (const auto& [name, act] : actions)
            if (action == name) return act(instance, in, out);
        return kOfxStatReplyDefault;
    } catch (const Aborted&) {
        return kOfxStatOK;  // the host discards the image
    } catch (const Failure& failure) {
        instance.show_error(failure.what());
    } catch (const std::out_of_range&) {
        instance.show_error("Twinshutter's plug-in does not understand its engine. Run `twinshutter install` again.");
    }
    return kOfxStatFailed;
}

OfxStatus act(const std::string& action, OfxImageEffectHandle effect, Properties in, Properties out) {
    if (action == kOfxActionLoad) return load();
    if (action == kOfxActionUnload) stop_engine();
    else if (action == kOfxActionDescribe) describe(effect);
    else if (action == kOfxImageEffectActionDescribeInContext) describe_in_context(effect, in.text(kOfxImageEffectPropContext));
    else if (action == kOfxActionCreateInstance) host.properties->propSetPointer(properties_of(effect).handle, kOfxPropInstanceData, 0, new Instance(effect));
    else {
        auto* instance = effect ? static_cast<Instance*>(properties_of(effect).pointer(kOfxPropInstanceData)) : nullptr;
        if (!instance) return kOfxStatReplyDefault;
        if (action != kOfxActionDestroyInstance) return act_on(*instance, action, in, out);
        host.properties->propSetPointer(properties_of(effect).handle, kOfxPropInstanceData, 0, nullptr);
        delete instance;
    }
    return kOfxStatOK;
}

OfxStatus entry(const char* action, const void* handle, OfxPropertySetHandle in, OfxPropertySetHandle out) {
    try {
        return act(action, static_cast<OfxImageEffectHandle>(const_cast<void*>(handle)), {in}, {out});
    } catch (const std::bad_alloc&) {
        return kOfxStatErrMemory;
    } catch (...) {
        return kOfxStatFailed;
    }
}

OfxPlugin plugin = {kOfxImageEffectPluginApi, 1, IDENTIFIER, MAJOR_VERSION, MINOR_VERSION, [](OfxHost* handle) { host.handle = handle; }, entry};

}  // namespace

#ifdef _WIN32
#define EXPORTED extern "C" __declspec(dllexport)
#else
#define EXPORTED extern "C" __attribute__((visibility("default")))
#endif

EXPORTED int OfxGetNumberOfPlugins() { return 1; }
EXPORTED OfxPlugin* OfxGetPlugin(int index) { return index == 0 ? &plugin : nullptr; }
