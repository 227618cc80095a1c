#include "core/scoring/assignment.h"

#include <algorithm>
#include <cmath>

namespace amlss::scoring
{

/// The Hungarian method: each row comes in by the cheapest chain of displacements.
std::vector<int> best_assignment(std::vector<std::vector<double>> worth)
{
    const int rows = worth.size(), real = worth[0].size(), columns = std::max(rows, real);
    for (auto& row : worth)
        row.resize(columns);
    std::vector<int> owners(columns + 1, -1); // the last column is where a new row waits
    std::vector<double> profits(rows), prices(columns + 1);
    for (int row = 0; row < rows; ++row) {
        std::vector<double> costs(columns, INFINITY);
        std::vector<int> via(columns);
        std::vector<bool> reached(columns + 1);
        int column = columns;
        for (owners[column] = row; owners[column] >= 0;) {
            reached[column] = true;
            const int mover = owners[column];
            int next = -1;
            for (int other = 0; other < columns; ++other) {
                if (reached[other])
                    continue;
                const double cost = profits[mover] + prices[other] - worth[mover][other];
                if (cost < costs[other])
                    costs[other] = cost, via[other] = column;
                if (next < 0 || costs[other] < costs[next])
                    next = other;
            }
            const double least = costs[next];
            for (int other = 0; other <= columns; ++other)
                if (reached[other])
                    profits[owners[other]] -= least, prices[other] += least;
                else
                    costs[other] -= least;
            column = next;
        }
        for (; column != columns; column = via[column])
            owners[column] = owners[via[column]];
    }
    std::vector<int> assigned(rows, -1);
    for (int column = 0; column < real; ++column)
        if (owners[column] >= 0)
            assigned[owners[column]] = column;
    return assigned;
}

} // namespace amlss::scoring
