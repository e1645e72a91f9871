// The whole runtime as one translation unit, so that it compiles to one object.

#define _DEFAULT_SOURCE

#include "half.c"
#include "main.c"
#include "memory.c"
#include "read.c"
#include "threads.c"
#include "write.c"
