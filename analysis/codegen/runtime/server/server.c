// The runtime of a server as one translation unit, so that it compiles to one object.

#include "library.c"

#include "params.c"
#include "read.c"

#include "commands.c"
#include "dialogue.c"
#include "variables.c"
