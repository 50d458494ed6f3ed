// The Python engine, which all instances in a host share. It is started when it is first needed, and again after it fails.
#pragma once

#include <cstddef>
#include <functional>
#include <memory>

#include "message.h"

class Engine;

// Shared memory.
struct Block {
    std::size_t offset, size;
    char* data;
};

struct Aborted {};

// One request, and the questions that the engine asks to answer it. Many may run at once, and none holds a lock between
// calls, so a host may render one node while it fetches for another. Throws Failure when the engine is lost.
class Conversation {
public:
    Conversation();
    Conversation(const Conversation&) = delete;
    ~Conversation();

    void send(const Message& message);

    // Throws Aborted if `aborted` says so, but never while the engine may still use a block.
    Message receive(const std::function<bool()>& aborted);

    // A conversation holds one block at a time.
    const Block& borrow(std::size_t size);
    void give_back();

private:
    const std::shared_ptr<Engine> engine_;
    const std::uint32_t number_;
    const Block* block_ = nullptr;
    bool awaiting_ = false;
};

void stop_engine();
