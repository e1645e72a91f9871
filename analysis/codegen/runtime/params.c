// Sets tuning parameters, from the command line or from a file.

#include <ctype.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "values.h"

boolean rt_parse_i64(const char *text, i64 *value) {
  char *end;
  errno = 0;
  *value = strtoll(text, &end, 10);
  return !errno && end != text && !*end;
}

static char *trimmed(char *text) {
  char *end = text + strlen(text);
  while (end > text && isspace((u8)end[-1])) *--end = 0;
  while (isspace((u8)*text)) text++;
  return text;
}

// Cuts the value off, and returns the name. It is null if this is not NAME=VALUE.
static char *split_assignment(char *assignment, i64 *value) {
  char *equals = strrchr(assignment, '=');
  if (!equals || !rt_parse_i64(equals + 1, value)) return NULL;
  *equals = 0;
  return trimmed(assignment);
}

void rt_set_param(char *assignment) {
  i64 value;
  const char *name = split_assignment(assignment, &value);
  if (!name) rt_fail("--param needs NAME=VALUE with an integer, not `%s`", assignment);
  if (!rt_set_params_called(rt_params, name, value)) rt_fail("there is no tuning parameter `%s`; --print-params lists them", name);
}

void rt_load_tuning(const char *path) {
  FILE *file = rt_open(path, "r");
  if (!file) rt_fail("cannot read %s: %s", path, strerror(errno));
  char buffer[4096];
  for (int number = 1; fgets(buffer, sizeof buffer, file); number++) {
    char *line = trimmed(buffer + (strncmp(buffer, "\xef\xbb\xbf", 3) ? 0 : 3));
    if (!*line || !strncmp(line, "--", 2)) continue;
    i64 value;
    const char *name = split_assignment(line, &value);
    if (!name) rt_fail("%s:%d: expected NAME=VALUE with an integer, in UTF-8", path, number);
    // The compiler's code generator adds parameters that no dump has.
    if (!rt_set_params_called(rt_params, name, value))
      fprintf(stderr, "Warning: %s:%d: there is no tuning parameter `%s`\n", path, number, name);
  }
  if (ferror(file)) rt_fail("cannot read %s: %s", path, strerror(errno));
  fclose(file);
}

void rt_print_params(const char *indent) {
  for (const rt_param *param = rt_params; param->name; param++) printf("%s%s (%s)\n", indent, param->name, param->class);
}
