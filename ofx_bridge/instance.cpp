#include "instance.h"

#include <algorithm>
#include <utility>

Instance::Instance(OfxImageEffectHandle handle)
    : effect(handle),
      context(properties_of(handle).text(kOfxImageEffectPropContext)),
      inputs(inputs_in(context)),
      parameters_(parameters_in(context)) {}

Message Instance::values(double time) {
    const std::lock_guard<std::mutex> lock(reading_);  // a host may keep one buffer for a parameter's text
    Message fields;
    for (const Parameter& row : parameters_) {
        if (row.type == Type::button || row.type == Type::curve) continue;
        const auto read = [&](auto value) {
            if (host.parameters->paramGetValueAtTime(parameter(row.name), time, &value) != kOfxStatOK)
                throw Failure(std::string("The host does not give the value of ") + row.label + ".");
            return value;
        };
        fields.push_back(row.name);
        if (row.type == Type::text || row.type == Type::path) {
            const char* text = read(static_cast<char*>(nullptr));
            fields.push_back(text ? text : "");
        } else {
            fields.push_back(packed({row.type == Type::number ? read(0.0) : double(read(0))}));
        }
    }
    return fields;
}

OfxParamHandle Instance::parameter(const std::string& name) const {
    OfxParamHandle handle = nullptr;
    if (host.parameters->paramGetHandle(parameters_of(effect), name.c_str(), &handle, nullptr) != kOfxStatOK)
        throw Failure("The host does not know the parameter " + name + ". Clear its cache of plug-ins.");
    return handle;
}

bool Instance::has_curve(const std::string& name) const {
    if (context == kOfxImageEffectContextRetimer) return name == kOfxImageEffectRetimerParamName;
    const auto named = [&](const Parameter& row) { return row.type == Type::curve && name == row.name; };
    return std::any_of(parameters_.begin(), parameters_.end(), named);
}

OfxImageClipHandle Instance::clip(const std::string& name, Properties* properties) const {
    OfxImageClipHandle handle = nullptr;
    if (name == kOfxImageEffectOutputClipName || std::count(inputs.begin(), inputs.end(), name))
        host.effects->clipGetHandle(effect, name.c_str(), &handle, properties ? &properties->handle : nullptr);
    return handle;
}

void Instance::show_error(const std::string& text) {
    std::unique_lock<std::mutex> lock(mutex_);
    const bool is_news = std::exchange(last_error_, text) != text;
    showing_ = host.persistent_messages != nullptr;
    lock.unlock();
    if (host.persistent_messages) host.persistent_messages->setPersistentMessage(effect, kOfxMessageError, "", "%s", text.c_str());
    else if (host.messages && is_news) host.messages->message(effect, kOfxMessageError, "", "%s", text.c_str());  // a dialog
}

void Instance::clear_error() {
    std::unique_lock<std::mutex> lock(mutex_);
    if (!std::exchange(showing_, false)) return;
    lock.unlock();
    host.persistent_messages->clearPersistentMessage(effect);
}

void Instance::forget_error() {
    const std::lock_guard<std::mutex> lock(mutex_);
    last_error_.clear();
}
