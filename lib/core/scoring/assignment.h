#pragma once

#include <vector>

namespace amlss::scoring
{

/// A column of its own for each row, with the highest sum of the finite `worth`; -1 for the rows
/// that are left over.
std::vector<int> best_assignment(std::vector<std::vector<double>> worth);

} // namespace amlss::scoring
