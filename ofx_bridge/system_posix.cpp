// Linux and macOS.
#include <dlfcn.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <cstring>
#include <mutex>
#include <system_error>

#include "host.h"
#include "system.h"

#ifdef __APPLE__
#include <crt_externs.h>
#define environ (*_NSGetEnviron())
#endif

namespace {

constexpr int childs_channel = 3, childs_memory = 4;

[[noreturn]] void fail(int code) { throw Failure(std::generic_category().message(code)); }

// Held above the numbers that the child gets, and closed in any other program that the host starts.
class Descriptor {
public:
    explicit Descriptor(int opened) : number(opened < 0 ? -1 : fcntl(opened, F_DUPFD_CLOEXEC, childs_memory + 1)) {
        const int code = errno;
        if (opened >= 0) close(opened);
        if (number < 0) fail(code);
    }
    Descriptor(const Descriptor&) = delete;
    ~Descriptor() { close(number); }

    const int number;
};

int open_nameless_file() {
#ifdef __linux__
    return int(syscall(SYS_memfd_create, "twinshutter", 1u /* MFD_CLOEXEC */));  // older C libraries lack the wrapper
#else
    // macOS lets shared memory be sized only once.
    std::string name = (std::filesystem::temp_directory_path() / "twinshutter-XXXXXX").string();
    const int file = mkstemp(name.data());
    if (file >= 0) unlink(name.c_str());
    return file;
#endif
}

class PosixChild : public Child {
public:
    PosixChild(int channel, double patience) : channel_(channel), memory_(open_nameless_file()) {
        const timeval timeout = {time_t(patience + 1), 0};
        setsockopt(channel_.number, SOL_SOCKET, SO_SNDTIMEO, &timeout, sizeof timeout);
#ifdef SO_NOSIGPIPE
        const int on = 1;
        setsockopt(channel_.number, SOL_SOCKET, SO_NOSIGPIPE, &on, sizeof on);
#endif
    }

    ~PosixChild() override {
        PosixChild::stop();
        for (const auto& [address, size] : mappings_) munmap(address, size);
    }

    void spawn(std::vector<std::string> command, const std::vector<std::string>& withheld, int other_end) {
        for (const int handle : {childs_channel, childs_channel, childs_memory}) command.push_back(std::to_string(handle));
        std::vector<char*> words, variables;
        for (std::string& word : command) words.push_back(word.data());
        for (char** variable = environ; *variable; ++variable) {
            const auto starts = [&](const std::string& name) { return !std::strncmp(*variable, name.c_str(), name.size()); };
            if (std::none_of(withheld.begin(), withheld.end(), starts)) variables.push_back(*variable);
        }
        words.push_back(nullptr);
        variables.push_back(nullptr);

        posix_spawn_file_actions_t actions;
        posix_spawn_file_actions_init(&actions);
        posix_spawn_file_actions_adddup2(&actions, other_end, childs_channel);
        posix_spawn_file_actions_adddup2(&actions, memory_.number, childs_memory);
        posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
        posix_spawnattr_t attributes;
        posix_spawnattr_init(&attributes);
        sigset_t none;
        sigemptyset(&none);
        posix_spawnattr_setsigmask(&attributes, &none);  // render threads often block every signal
        posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);
        pid_t process = 0;
        const int code = posix_spawnp(&process, words[0], &actions, &attributes, words.data(), variables.data());
        posix_spawnattr_destroy(&attributes);
        posix_spawn_file_actions_destroy(&actions);
        if (code) fail(code);
        process_ = process;
    }

    bool read(void* to, std::size_t size) override {
        return transfer(size, [&](std::size_t done) { return recv(channel_.number, static_cast<char*>(to) + done, size - done, 0); });
    }

    bool write(const void* from, std::size_t size) override {
        return transfer(size, [&](std::size_t done) {
            return send(channel_.number, static_cast<const char*>(from) + done, size - done, MSG_NOSIGNAL);
        });
    }

    char* map(std::size_t offset, std::size_t size) override {
        if (ftruncate(memory_.number, off_t(offset + size))) fail(errno);
        void* address = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_SHARED, memory_.number, off_t(offset));
        if (address == MAP_FAILED) fail(errno);
        mappings_.emplace_back(address, size);
        return static_cast<char*>(address);
    }

    void stop() override {
        const std::lock_guard<std::mutex> lock(stopping_);
        shutdown(channel_.number, SHUT_RDWR);
        // If the host has reaped it, its number may be another process's by now.
        if (process_ && waitpid(process_, nullptr, WNOHANG) == 0) {
            kill(process_, SIGKILL);
            while (waitpid(process_, nullptr, 0) < 0 && errno == EINTR) {}
        }
        process_ = 0;
    }

private:
    template <class Step>
    static bool transfer(std::size_t size, Step step) {
        for (std::size_t done = 0; done < size;) {
            const ssize_t count = step(done);
            if (count > 0) done += std::size_t(count);
            else if (count == 0 || errno != EINTR) return false;
        }
        return true;
    }

    const Descriptor channel_, memory_;
    std::vector<std::pair<void*, std::size_t>> mappings_;
    std::mutex stopping_;
    pid_t process_ = 0;
};

}  // namespace

std::unique_ptr<Child> start_child(const std::vector<std::string>& command, const std::vector<std::string>& withheld,
                                   double patience) {
#ifdef SOCK_CLOEXEC
    constexpr int type = SOCK_STREAM | SOCK_CLOEXEC;
#else
    constexpr int type = SOCK_STREAM;
#endif
    int ends[2];
    if (socketpair(AF_UNIX, type, 0, ends)) fail(errno);
    const Descriptor other_end(ends[1]);
    auto child = std::make_unique<PosixChild>(ends[0], patience);
    child->spawn(command, withheld, other_end.number);
    return child;
}

std::filesystem::path path_of_plugin() {
    Dl_info info;
    return dladdr(reinterpret_cast<void*>(&path_of_plugin), &info) ? info.dli_fname : "";
}

std::string environment_variable(const char* name) {
    const char* value = std::getenv(name);
    return value ? value : "";
}
