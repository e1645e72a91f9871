// What the parts of a server share.
#pragma once

#include "library.h"

// variables.c

rt_object *rt_variable(const char *name);
// The variable comes into being when the command has succeeded. Until then, its value can be set through the result.
rt_object **rt_define(const char *name, rt_object *value);
void rt_commit_definitions(void);
void rt_abandon_definitions(void);
// It does nothing if there is no such variable.
void rt_undefine(const char *name);
void rt_undefine_all(void);

// commands.c

// The first word names the command, and a null follows the last.
void rt_obey(char **words);
// Closes the file that a command has opened, if any.
void rt_close_value_file(void);
