#include "bindings.h"

void bind_separator(py::module_&) {}
