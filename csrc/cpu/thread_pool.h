#pragma once

#include <functional>

void set_thread_count(int count);
int thread_count();

// Runs task(0) ... task(count - 1) and waits. The caller works too, and several threads may call at once.
void parallel_for(int count, const std::function<void(int)>& task);
