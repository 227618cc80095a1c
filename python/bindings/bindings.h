// What the binding files share.
#pragma once

#include "core/engine.h"

#include <gnuradio/amlss/separator_block.h>

#include <pybind11/complex.h>
#include <pybind11/numpy.h>
#include <pybind11/pybind11.h>
#include <pybind11/stl.h>

namespace py = pybind11;
using namespace py::literals;

/// For every call that may wait for work(), or take long.
using without_gil = py::call_guard<py::gil_scoped_release>;

template <typename Block, typename Base = gr::amlss::separator_block>
using block_class = py::class_<Block, Base, std::shared_ptr<Block>>;

/// Channels x samples. NumPy converts any other layout or type on the way in.
using SampleArray = py::array_t<amlss::Sample, py::array::c_style | py::array::forcecast>;

constexpr const char* kFlushHelp = "When the input ends, put out the last latency() samples too.";

void bind_engine(py::module_& module);
void bind_separator_block(py::module_& module);
void bind_separator(py::module_& module);
void bind_wideband(py::module_& module);
void bind_sample_rules(py::module_& module);
void bind_channel(py::module_& module);
void bind_scorer(py::module_& module);
void bind_aligner(py::module_& module);
void bind_bursts(py::module_& module);
void bind_underdetermined(py::module_& module);
