// What the plug-in tells a host about itself. None of it needs the engine.
#pragma once

#include <string>
#include <vector>

#include "host.h"

enum class Type { choice, toggle, integer, number, curve, text, path, button };

// A row of the engine's table; the build writes them to generated.h.
struct Parameter {
    const char *name, *group, *label, *hint;
    Type type;
    double initial, least, most, shown_least, shown_most;
    const char* initial_text;
    std::vector<const char*> choices;
    bool sets_timing;  // the retimer context leaves that to the host
    bool hidden;
};

std::vector<Parameter> parameters_in(const std::string& context);
std::vector<std::string> inputs_in(const std::string& context);  // the source first

void describe(OfxImageEffectHandle effect);
void describe_in_context(OfxImageEffectHandle effect, const std::string& context);
