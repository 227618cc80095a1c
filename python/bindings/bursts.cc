#include "rows.h"

#include "core/engines/bursts.h"

#include <gnuradio/amlss/burst_separator_c.h>

namespace
{
using amlss::BurstSeparator;

/// The bursts that are complete, each as the fields of the Python class Burst.
py::list take_bursts(BurstSeparator& separator)
{
    const auto array = [](const std::vector<amlss::Sample>& samples) {
        SampleArray copy(samples.size());
        std::copy(samples.begin(), samples.end(), copy.mutable_data());
        return copy;
    };
    py::list taken;
    for (const amlss::Burst& burst : separator.bursts())
        taken.append(py::make_tuple(burst.start, array(burst.samples), array(burst.mixing),
                                    burst.sinr_db, burst.frequency_offset, burst.sender,
                                    burst.state, burst.collided, burst.truncated));
    separator.bursts().clear();
    return taken;
}

void process(BurstSeparator& separator, const SampleArray& x)
{
    const auto rows = rows_of(x, separator.num_antennas(), "antennas");
    const py::gil_scoped_release release;
    separator.process(rows.data(), x.shape(1));
}
} // namespace

void bind_bursts(py::module_& module)
{
    using Block = gr::amlss::burst_separator_c;
    block_class<Block, gr::block>(module, "burst_separator_c",
                                  "Sends each packet that an array hears as a PDU of its own.",
                                  py::multiple_inheritance())
        .def(py::init(&Block::make), "num_antennas"_a, "max_length"_a = Block::default_max_length,
             "max_gap"_a = Block::default_max_gap, "sample_rate"_a = 0)
        .def("reset", &Block::reset, without_gil(),
             "Put out the packets in progress, and forget the senders and the background.");

    py::class_<BurstSeparator>(module, "_BurstSeparator")
        .def(py::init<int, int, int>())
        .def("process", process)
        .def("finish", &BurstSeparator::finish, without_gil())
        .def("reset", &BurstSeparator::reset, without_gil())
        .def("settled", &BurstSeparator::settled)
        .def("take_bursts", take_bursts);
}
