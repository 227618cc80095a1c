#include "bindings.h"

void bind_channel(py::module_&) {}
