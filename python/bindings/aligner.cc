#include "guarded.h"
#include "rows.h"

#include "core/align/aligner.h"

#include <gnuradio/amlss/align_cc.h>

namespace
{
/// The aligner for arrays.
class ArrayAligner
{
public:
    ArrayAligner(int num_antennas, int max_delay) : core_(num_antennas, max_delay) {}

    SampleArray process(const SampleArray& x)
    {
        return run(x, [&](auto... arguments) { core_->process(arguments...); });
    }
    SampleArray process_record(const SampleArray& x)
    {
        return run(x, [&](auto... arguments) { core_->process_record(arguments...); });
    }
    void prime(const SampleArray& x)
    {
        const auto rows = rows_of(x, num_antennas(), "antennas");
        const py::gil_scoped_release release;
        core_->prime(rows.data(), x.shape(1));
    }
    SampleArray flush()
    {
        SampleArray zeros({num_antennas(), latency()});
        std::fill_n(zeros.mutable_data(), zeros.size(), 0);
        return process(zeros);
    }

    std::vector<double> delays() const { return core_->delays(); }
    std::vector<bool> locked() const { return core_->locked(); }
    int latency() const { return core_.unlocked().latency(); }
    void reset() { core_->reset(); }
    void set_frozen(bool frozen) { core_->set_frozen(frozen); }
    bool frozen() const { return core_->frozen(); }

private:
    int num_antennas() const { return core_.unlocked().num_antennas(); }

    template <typename Process>
    SampleArray run(const SampleArray& x, Process&& process)
    {
        return process_rows(x, num_antennas(), "antennas", num_antennas(), process);
    }

    Guarded<amlss::Aligner> core_;
};

template <typename Class, typename Constructor>
void bind_controls(Class& bound, Constructor constructor)
{
    using Type = typename Class::type;
    bound.def(std::move(constructor), "num_antennas"_a, "max_delay"_a = 1024)
        .def("delays", &Type::delays, without_gil(),
             "How late each antenna is, in samples, relative to the first.")
        .def("locked", &Type::locked, without_gil(), "Which antennas were found to share a signal.")
        .def("latency", &Type::latency, without_gil(),
             "Samples by which the outputs lag the first input.")
        .def("reset", &Type::reset, without_gil(), "Forget the delays.")
        .def("set_frozen", &Type::set_frozen, "frozen"_a, without_gil(), "Keep the present delays.")
        .def("frozen", &Type::frozen, without_gil());
}
} // namespace

void bind_aligner(py::module_& module)
{
    using Block = gr::amlss::align_cc;
    block_class<Block, gr::sync_block> block(
        module, "align_cc", "Finds and removes whole and fractional delays between antennas.",
        py::multiple_inheritance());
    bind_controls(block, py::init(&Block::make));
    block.def("set_flush", &Block::set_flush, "flush"_a, kFlushHelp);

    py::class_<ArrayAligner> aligner(module, "Aligner", "align_cc for (antennas, samples) arrays.");
    bind_controls(aligner, py::init<int, int>());
    aligner.def("process", &ArrayAligner::process, "x"_a, "Align the next samples, latency() late.")
        .def("process_record", &ArrayAligner::process_record, "x"_a,
             "Align a whole record from its first sample, in step with its first antenna.")
        .def("prime", &ArrayAligner::prime, "x"_a,
             "Find the delays in a record, or its beginning, before streaming it.")
        .def("flush", &ArrayAligner::flush, "The last latency() samples of a stream.");
}
