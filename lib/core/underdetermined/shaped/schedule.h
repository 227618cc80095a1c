// When to search, and in how many frames.
#pragma once

#include <algorithm>
#include <cstdint>

namespace amlss::shaped
{

/// After a change come a short search and a long one, and then such pairs ever more seldom.
class Schedule
{
public:
    static constexpr int kShortWindow = 4; ///< Frames: quick, and enough for most scenes.
    static constexpr int kLongWindow = 16; ///< Shows the weak lines of a crowded scene.

    void restart() { searches_ = wait_ = 0; }

    void pass_frame()
    {
        wait_ = std::max(wait_ - 1, 0);
        credit_ = std::min(credit_ + kCreditPerFrame, kMostCredit);
    }

    bool due() const { return !wait_ && credit_ > 0; }
    bool first_pair() const { return searches_ < 2; }
    int window() const { return searches_ % 2 ? kLongWindow : kShortWindow; }

    /// A search has made so many passes over its window.
    void spend(int passes)
    {
        credit_ -= passes * window();
        if (searches_ % 2)
            wait_ = kLongWindow << searches_ / 2;
        searches_ += searches_ < 2 * kDoublings + 1 ? 1 : -1;
    }

private:
    static constexpr int kDoublings = 5; // at the longest wait, searches add a quarter to the cost
    // In passes over one frame: however often the scene changes, searches average no more.
    static constexpr int kCreditPerFrame = 4;
    static constexpr int kMostCredit = 8000; // a few searches of the hardest kind

    int searches_ = 0, wait_ = 0, credit_ = kMostCredit;
};

} // namespace amlss::shaped
