// The named values of a server.

#include "server.h"

typedef struct variable {
  struct variable *next;
  rt_object *value;
  char name[];
} variable;

// An array can be made from one variable for each element, so there may be very many.
enum { BUCKETS = 1 << 14 };

static variable *buckets[BUCKETS];
// Those of the command that is running.
static variable *pending;

static variable **bucket_of(const char *name) {
  u32 hash = 0;
  while (*name) hash = hash * 31 + (u8)*name++;
  return &buckets[hash % BUCKETS];
}

// The link that leads to the variable, or else the end of the list.
static variable **link_to(variable **list, const char *name) {
  while (*list && strcmp((*list)->name, name)) list = &(*list)->next;
  return list;
}

rt_object *rt_variable(const char *name) {
  variable *found = *link_to(bucket_of(name), name);
  if (!found) rt_fail("there is no variable `%s`", name);
  return found->value;
}

rt_object **rt_define(const char *name, rt_object *value) {
  if (*link_to(bucket_of(name), name) || *link_to(&pending, name)) rt_fail("there is a variable `%s` already", name);
  variable *added = rt_alloc(sizeof(variable) + strlen(name) + 1, 1);
  added->next = pending;
  added->value = value;
  strcpy(added->name, name);
  pending = added;
  return &added->value;
}

void rt_commit_definitions(void) {
  for (variable *added; (added = pending);) {
    pending = added->next;
    rt_hold(added);
    rt_keep(added->value);
    variable **bucket = bucket_of(added->name);
    added->next = *bucket;
    *bucket = added;
  }
}

void rt_abandon_definitions(void) {
  pending = NULL;
}

static void remove_variable(variable **link) {
  variable *removed = *link;
  *link = removed->next;
  rt_drop(removed->value);
  rt_let_go(removed);
}

void rt_undefine(const char *name) {
  variable **link = link_to(bucket_of(name), name);
  if (*link) remove_variable(link);
}

void rt_undefine_all(void) {
  for (int bucket = 0; bucket < BUCKETS; bucket++)
    while (buckets[bucket]) remove_variable(&buckets[bucket]);
}
