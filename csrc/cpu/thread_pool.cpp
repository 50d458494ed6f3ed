#include "cpu/thread_pool.h"

#include <algorithm>
#include <atomic>
#include <condition_variable>
#include <deque>
#include <mutex>
#include <thread>

#ifndef _WIN32
#include <pthread.h>
#endif

namespace {

struct Batch {
    const std::function<void(int)>& task;
    int count;
    int started = 0;
    int finished = 0;
};

std::atomic<int> wanted_threads{1};

class Pool {
public:
    void run(Batch& batch) {
        std::unique_lock<std::mutex> lock(mutex_);
        for (; workers_ < wanted_threads - 1; ++workers_) std::thread(&Pool::work, this).detach();
        waiting_.push_back(&batch);
        ++busy_;
        work_to_do_.notify_all();
        while (batch.started < batch.count) step(batch, lock);
        --busy_;
        if (!waiting_.empty()) work_to_do_.notify_one();
        batch_done_.wait(lock, [&] { return batch.finished == batch.count; });
    }

private:
    void work() {
        std::unique_lock<std::mutex> lock(mutex_);
        for (;;) {
            // Callers count as busy, so that workers only fill cores that would otherwise idle.
            work_to_do_.wait(lock, [&] { return !waiting_.empty() && busy_ < wanted_threads; });
            ++busy_;
            step(*waiting_.front(), lock);
            --busy_;
        }
    }

    void step(Batch& batch, std::unique_lock<std::mutex>& lock) {
        const int index = batch.started++;
        if (batch.started == batch.count) waiting_.erase(std::find(waiting_.begin(), waiting_.end(), &batch));
        lock.unlock();
        batch.task(index);
        lock.lock();
        if (++batch.finished == batch.count) batch_done_.notify_all();
    }

    std::mutex mutex_;
    std::condition_variable work_to_do_, batch_done_;
    std::deque<Batch*> waiting_;
    int workers_ = 0;
    int busy_ = 0;
};

// Never destroyed: its threads outlive the interpreter. A forked child inherits none of them, and starts anew.
Pool* pool = [] {
#ifndef _WIN32
    pthread_atfork(nullptr, nullptr, [] { pool = new Pool; });
#endif
    return new Pool;
}();

}  // namespace

void set_thread_count(int count) { wanted_threads = std::max(count, 1); }

int thread_count() { return wanted_threads; }

void parallel_for(int count, const std::function<void(int)>& task) {
    if (count < 1) return;
    Batch batch{task, count};
    pool->run(batch);
}
