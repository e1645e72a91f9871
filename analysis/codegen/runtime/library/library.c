// The runtime of a library as one translation unit.

#include "library.h"

#include "half.c"
#include "memory.c"
#include "threads.c"
#include "write.c"

#include "admission.c"
#include "arrays.c"
#include "calls.c"
#include "context.c"
#include "frames.c"
#include "heap.c"
#include "objects.c"
#include "sharing.c"
#include "stored.c"
