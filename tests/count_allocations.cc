// Preloaded by test_endurance.py, to count the calls of glibc's malloc.
#include <cstddef>

extern "C" {
void* __libc_malloc(size_t size);

long allocations = 0;

void* malloc(size_t size)
{
    ++allocations;
    return __libc_malloc(size);
}
}
