// The test host's property sets, which know each property's type and refuse names that the host did not foresee.
#pragma once

#include <map>
#include <mutex>
#include <string>
#include <variant>
#include <vector>

#include "../ofx_abi.h"

using Value = std::variant<int, double, std::string, void*>;

// Records a breach of the specification, for the test to read.
void fault(const std::string& what);

struct OfxPropertySetStruct {
    std::map<std::string, std::vector<Value>> values;
    bool open = false;  // a descriptor takes any property

    template <class T>
    T get(const std::string& name, T otherwise = {}, std::size_t index = 0) const {
        const auto found = values.find(name);
        return found != values.end() && index < found->second.size() ? std::get<T>(found->second[index]) : otherwise;
    }
};
using PropertySet = OfxPropertySetStruct;

template <class T>
OfxStatus set_property(OfxPropertySetHandle set, const char* name, int index, T value) {
    if (!set->open && !set->values.count(name)) return fault(std::string("wrote the unknown property ") + name), kOfxStatErrUnknown;
    std::vector<Value>& values = set->values[name];
    if (!values.empty() && !std::holds_alternative<T>(values[0])) return fault(std::string("wrote the wrong type to ") + name), kOfxStatErrValue;
    if (std::size_t(index) >= values.size()) values.resize(index + 1, T{});
    values[index] = value;
    return kOfxStatOK;
}

template <class T, class Use>
OfxStatus get_property(OfxPropertySetHandle set, const char* name, int index, Use use) {
    if (!set) return fault(std::string("read ") + name + " from no property set"), kOfxStatErrBadHandle;
    const auto found = set->values.find(name);
    if (found == set->values.end()) return kOfxStatErrUnknown;
    if (std::size_t(index) >= found->second.size()) return kOfxStatErrBadIndex;
    T* value = std::get_if<T>(&found->second[index]);
    if (!value) return fault(std::string("read the wrong type from ") + name), kOfxStatErrValue;
    use(*value);
    return kOfxStatOK;
}

inline OfxPropertySuiteV1 property_suite() {
    OfxPropertySuiteV1 suite = {};
    suite.propSetPointer = set_property<void*>;
    suite.propSetInt = set_property<int>;
    suite.propSetDouble = set_property<double>;
    suite.propSetString = [](auto set, auto name, auto index, const char* value) { return set_property<std::string>(set, name, index, value); };
    suite.propSetDoubleN = [](auto set, auto name, auto count, const double* values) {
        const OfxStatus status = set_property(set, name, 0, 0.0);
        if (status == kOfxStatOK) set->values[name].assign(values, values + count);
        return status;
    };
    suite.propGetPointer = [](auto set, auto name, auto index, void** to) { return get_property<void*>(set, name, index, [&](void* v) { *to = v; }); };
    suite.propGetInt = [](auto set, auto name, auto index, int* to) { return get_property<int>(set, name, index, [&](int v) { *to = v; }); };
    suite.propGetDouble = [](auto set, auto name, auto index, double* to) { return get_property<double>(set, name, index, [&](double v) { *to = v; }); };
    suite.propGetString = [](auto set, auto name, auto index, char** to) {
        return get_property<std::string>(set, name, index, [&](std::string& v) { *to = v.data(); });
    };
    return suite;
}
