#include "bindings.h"

void bind_aligner(py::module_&) {}
