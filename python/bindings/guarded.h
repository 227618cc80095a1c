#pragma once

#include <mutex>

/// A core for arrays. It runs without the GIL, so it has a lock of its own.
template <typename Core>
class Guarded
{
public:
    template <typename... Arguments>
    explicit Guarded(const Arguments&... arguments) : core_(arguments...)
    {
    }

    /// Holds the lock to the end of the expression.
    auto operator->() const { return Access{std::lock_guard(mutex_), &core_}; }

    /// Only for what never changes, such as sizes.
    const Core& unlocked() const { return core_; }

private:
    struct Access {
        std::lock_guard<std::mutex> lock;
        Core* core;
        Core* operator->() const { return core; }
    };

    mutable Core core_;
    mutable std::mutex mutex_;
};
