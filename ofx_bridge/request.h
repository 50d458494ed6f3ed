#pragma once

#include "instance.h"

// Has the engine carry out an action, and answers its questions from the host. `arguments` are the action's own.
// Gives the fields of the result, or throws Failure or Aborted.
Message request(Instance& instance, const std::string& action, Properties arguments);
