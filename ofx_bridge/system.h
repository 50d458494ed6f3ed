// All that the plug-in asks of the operating system. Text is UTF-8, and a call that fails throws Failure.
#pragma once

#include <cstddef>
#include <filesystem>
#include <memory>
#include <string>
#include <vector>

// A process with a private channel to us, and a nameless file that both can map. Neither outlives the two processes.
class Child {
public:
    virtual ~Child() = default;

    // One thread may read while another writes. Both give false once the process is gone.
    virtual bool read(void* to, std::size_t size) = 0;
    virtual bool write(const void* from, std::size_t size) = 0;

    // Grows the file to hold that part, which starts on a multiple of 64 KiB and stays mapped while this object lives.
    virtual char* map(std::size_t offset, std::size_t size) = 0;

    // Ends the process and wakes a thread that is reading. It may be called again.
    virtual void stop() = 0;
};

// The command gets three more words: the handles to read from, to write to and to map. Variables whose names start with
// one of `withheld` are left out of its environment. A write that waits for `patience` seconds fails.
std::unique_ptr<Child> start_child(const std::vector<std::string>& command, const std::vector<std::string>& withheld,
                                   double patience);

std::filesystem::path path_of_plugin();

std::string environment_variable(const char* name);
