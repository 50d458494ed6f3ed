#include "engine.h"

#include <algorithm>
#include <chrono>
#include <condition_variable>
#include <cstdlib>
#include <deque>
#include <fstream>
#include <list>
#include <map>
#include <mutex>
#include <thread>

#include "generated.h"
#include "host.h"
#include "system.h"

namespace {

using Clock = std::chrono::steady_clock;

constexpr auto abort_interval = std::chrono::milliseconds(10);
constexpr std::size_t smallest_block = 1 << 20;
const std::string remedy = " Render again to restart it. If that fails, run `twinshutter doctor`.";
const std::string reinstall = " Run `twinshutter install` again, or set TWINSHUTTER_PYTHON to the Python that has Twinshutter.";

// Seconds without a sign of work, after which the engine counts as hung.
double patience() {
    const int seconds = std::atoi(environment_variable("TWINSHUTTER_TIMEOUT").c_str());
    return seconds > 0 ? seconds : 60;
}

std::string find_python() {
    std::string python = environment_variable("TWINSHUTTER_PYTHON");
    if (python.empty()) {
        std::ifstream file(path_of_plugin().parent_path().parent_path() / "Resources" / "engine.txt");
        std::getline(file, python);
        python.erase(python.find_last_not_of("\r") + 1);
    }
    if (python.empty()) throw Failure("Twinshutter does not know where its engine is." + reinstall);
    return python;
}

std::unique_ptr<Child> start_engine(double seconds) {
    const std::string python = find_python();
    try {
        return start_child({python, "-P", "-m", "twinshutter.bridge"}, {WITHHELD_VARIABLES}, seconds);
    } catch (const Failure& failure) {
        throw Failure("Twinshutter cannot start " + python + ": " + failure.what() + "." + reinstall);
    }
}

}  // namespace

class Engine {
public:
    Engine() : patience_(patience()), child_(start_engine(patience_.count())), reader_(&Engine::read_all, this) {}

    ~Engine() {
        child_->stop();
        reader_.join();
    }

    bool failed() {
        const std::lock_guard<std::mutex> lock(mutex_);
        return !failure_.empty();
    }

    // The first cause is the one that is shown.
    void fail(const std::string& cause) {
        {
            const std::lock_guard<std::mutex> lock(mutex_);
            if (failure_.empty()) failure_ = cause;
        }
        child_->stop();
        changed_.notify_all();
    }

    std::uint32_t open() {
        const std::lock_guard<std::mutex> lock(mutex_);
        inboxes_[++conversations_];
        return conversations_;
    }

    void close(std::uint32_t conversation) {
        const std::lock_guard<std::mutex> lock(mutex_);
        inboxes_.erase(conversation);
    }

    // If that fails, the reader finds out why.
    void send(std::uint32_t conversation, const Message& message) {
        const std::string bytes = encoded(conversation, message);
        if (bytes.size() > LONGEST_MESSAGE) throw Failure("A parameter of Twinshutter is too long. Shorten it.");
        const std::lock_guard<std::mutex> lock(writing_);
        if (!child_->write(bytes.data(), bytes.size())) child_->stop();
    }

    // Waits for a moment only.
    std::optional<Message> poll(std::uint32_t conversation, Clock::time_point since) {
        std::unique_lock<std::mutex> lock(mutex_);
        std::deque<Message>& inbox = inboxes_[conversation];
        changed_.wait_for(lock, abort_interval, [&] { return !inbox.empty() || !failure_.empty(); });
        if (!failure_.empty()) throw Failure(failure_);
        if (!inbox.empty()) {
            Message message = std::move(inbox.front());
            inbox.pop_front();
            return message;
        }
        const bool hung = Clock::now() - std::max(since, last_heard_) > patience_;
        lock.unlock();
        if (hung) fail("Twinshutter's engine hung, and was stopped." + remedy);
        return {};
    }

    // Sizes are powers of two, so that frames that vary in size do not each add a block. Unused pages cost nothing.
    const Block* borrow(std::size_t size) {
        std::size_t rounded = smallest_block;
        while (rounded < size) rounded *= 2;
        const std::lock_guard<std::mutex> lock(mutex_);
        const auto found = free_blocks_.lower_bound(rounded);
        if (found != free_blocks_.end()) return free_blocks_.extract(found).mapped();
        const std::size_t offset = blocks_.empty() ? 0 : blocks_.back().offset + blocks_.back().size;
        try {
            return &blocks_.emplace_back(Block{offset, rounded, child_->map(offset, rounded)});
        } catch (const Failure& failure) {
            throw Failure(std::string("Twinshutter has no memory to share a frame: ") + failure.what() + ". Free some.");
        }
    }

    void give_back(const Block* block) {
        const std::lock_guard<std::mutex> lock(mutex_);
        free_blocks_.emplace(block->size, block);
    }

private:
    std::optional<Message> read(Envelope& envelope) {
        if (!child_->read(&envelope, sizeof envelope) || envelope.size > LONGEST_MESSAGE) return {};
        std::string bytes(envelope.size, '\0');
        if (!child_->read(bytes.data(), bytes.size())) return {};
        return decoded(bytes);
    }

    void read_all() noexcept {
        try {
            Envelope envelope;
            const auto greeting = read(envelope);
            if (!greeting) return fail("Twinshutter's engine did not start." + reinstall);
            if (*greeting != Message{"hello", PROTOCOL}) return fail("Twinshutter's plug-in and engine are of different releases." + reinstall);
            while (auto message = read(envelope)) {
                const std::lock_guard<std::mutex> lock(mutex_);
                last_heard_ = Clock::now();
                const auto inbox = inboxes_.find(envelope.conversation);
                if (inbox != inboxes_.end()) inbox->second.push_back(std::move(*message));
                changed_.notify_all();
            }
        } catch (const std::bad_alloc&) {
        }
        fail("Twinshutter's engine stopped, perhaps for lack of memory." + remedy);
    }

    const std::chrono::duration<double> patience_;
    const std::unique_ptr<Child> child_;
    std::mutex mutex_, writing_;
    std::condition_variable changed_;
    std::string failure_;
    Clock::time_point last_heard_;
    std::uint32_t conversations_ = 0;
    std::map<std::uint32_t, std::deque<Message>> inboxes_;
    std::list<Block> blocks_;
    std::multimap<std::size_t, const Block*> free_blocks_;
    std::thread reader_;  // last, because it uses the others at once
};

namespace {

// Never destroyed, since a host may exit with renders running. The engine then ends with its channel.
struct Current {
    std::mutex mutex;
    std::shared_ptr<Engine> engine;
};
Current& current = *new Current;

std::shared_ptr<Engine> running_engine() {
    const std::lock_guard<std::mutex> lock(current.mutex);
    if (!current.engine || current.engine->failed()) {
        current.engine.reset();
        current.engine = std::make_shared<Engine>();
    }
    return current.engine;
}

}  // namespace

void stop_engine() {
    const std::lock_guard<std::mutex> lock(current.mutex);
    current.engine.reset();
}

Conversation::Conversation() : engine_(running_engine()), number_(engine_->open()) {}

Conversation::~Conversation() {
    // The engine may still write to a block that it has not given back.
    if (block_ && awaiting_) engine_->fail("Twinshutter's engine was restarted." + remedy);
    give_back();
    engine_->close(number_);
    engine_->send(number_, {"end"});
}

void Conversation::send(const Message& message) {
    engine_->send(number_, message);
    awaiting_ = true;
}

Message Conversation::receive(const std::function<bool()>& aborted) {
    for (const auto since = Clock::now();;) {
        if (!block_ && aborted()) throw Aborted{};
        if (auto message = engine_->poll(number_, since)) {
            awaiting_ = false;
            return *message;
        }
    }
}

const Block& Conversation::borrow(std::size_t size) {
    give_back();
    return *(block_ = engine_->borrow(size));
}

void Conversation::give_back() {
    if (block_) engine_->give_back(block_);
    block_ = nullptr;
}
