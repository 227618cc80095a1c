#include "bindings.h"

void bind_underdetermined(py::module_&) {}
