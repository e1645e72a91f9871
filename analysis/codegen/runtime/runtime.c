// The whole runtime as one translation unit, so that it compiles to one object.

#define _DEFAULT_SOURCE
// Old C libraries of Windows print and read floats in ways of their own.
#define __USE_MINGW_ANSI_STDIO 1

#include "half.c"
#include "main.c"
#include "memory.c"
#include "params.c"
#include "read.c"
#include "threads.c"
#include "write.c"
