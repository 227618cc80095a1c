#include "bindings.h"

void bind_sample_rules(py::module_&) {}
