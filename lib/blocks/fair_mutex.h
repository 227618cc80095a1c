#pragma once

#include <mutex>

namespace gr::amlss
{

/// A mutex that a busy work() cannot keep from a waiting setter: whoever waits holds the
/// turnstile, and so goes next.
class fair_mutex
{
public:
    void lock()
    {
        const std::lock_guard waiting(d_turnstile);
        d_mutex.lock();
    }
    void unlock() { d_mutex.unlock(); }

private:
    std::mutex d_turnstile;
    std::mutex d_mutex;
};

} // namespace gr::amlss
