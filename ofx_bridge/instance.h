// One node in a host.
#pragma once

#include <mutex>
#include <string>
#include <vector>

#include "describe.h"
#include "message.h"

class Instance {
public:
    explicit Instance(OfxImageEffectHandle handle);

    // The parameters' names, each followed by its value.
    Message values(double time);

    OfxParamHandle parameter(const std::string& name) const;
    bool has_curve(const std::string& name) const;

    // Null for one that this context lacks.
    OfxImageClipHandle clip(const std::string& name, Properties* properties = nullptr) const;

    void show_error(const std::string& text);

    // Nuke renders nothing while an error shows, so each new attempt starts with this.
    void clear_error();

    // After a success, the same error is news again.
    void forget_error();

    const OfxImageEffectHandle effect;
    const std::string context;
    const std::vector<std::string> inputs;

private:
    const std::vector<Parameter> parameters_;
    std::mutex mutex_, reading_;
    std::string last_error_;
    bool showing_ = false;
};
