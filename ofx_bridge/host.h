// The host's suites, and its property sets.
#pragma once

#include <stdexcept>
#include <string>
#include <vector>

#include "ofx_abi.h"

struct Host {
    OfxHost* handle = nullptr;
    const OfxPropertySuiteV1* properties = nullptr;
    const OfxParameterSuiteV1* parameters = nullptr;
    const OfxImageEffectSuiteV1* effects = nullptr;
    const OfxMessageSuiteV1* messages = nullptr;
    const OfxMessageSuiteV2* persistent_messages = nullptr;
};
inline Host host;

// Its text is for the artist.
struct Failure : std::runtime_error {
    using std::runtime_error::runtime_error;
};

// Hosts lack properties that the specification has, so a failed write is passed over, and a failed read gives a default.
struct Properties {
    OfxPropertySetHandle handle = nullptr;

    void set(const char* name, const char* value, int index = 0) const { host.properties->propSetString(handle, name, index, value); }
    void set(const char* name, int value, int index = 0) const { host.properties->propSetInt(handle, name, index, value); }
    void set(const char* name, double value, int index = 0) const { host.properties->propSetDouble(handle, name, index, value); }
    void set(const char* name, const std::vector<double>& values) const {
        host.properties->propSetDoubleN(handle, name, int(values.size()), values.data());
    }
    void set_all(const char* name, const std::vector<const char*>& values) const {
        for (std::size_t index = 0; index < values.size(); ++index) set(name, values[index], int(index));
    }

    std::string text(const char* name, int index = 0) const {
        char* value = nullptr;
        return host.properties->propGetString(handle, name, index, &value) == kOfxStatOK && value ? value : "";
    }
    int integer(const char* name, int index = 0, int otherwise = 0) const {
        int value = 0;
        return host.properties->propGetInt(handle, name, index, &value) == kOfxStatOK ? value : otherwise;
    }
    double number(const char* name, int index = 0, double otherwise = 0) const {
        double value = 0;
        return host.properties->propGetDouble(handle, name, index, &value) == kOfxStatOK ? value : otherwise;
    }
    void* pointer(const char* name) const {
        void* value = nullptr;
        return host.properties->propGetPointer(handle, name, 0, &value) == kOfxStatOK ? value : nullptr;
    }
    OfxRectI rectangle(const char* name) const { return {integer(name, 0), integer(name, 1), integer(name, 2), integer(name, 3)}; }
};

inline Properties properties_of(OfxImageEffectHandle effect) {
    Properties properties;
    host.effects->getPropertySet(effect, &properties.handle);
    return properties;
}

inline OfxParamSetHandle parameters_of(OfxImageEffectHandle effect) {
    OfxParamSetHandle parameters = nullptr;
    host.effects->getParamSet(effect, &parameters);
    return parameters;
}
