// Turns a failure into a value.

#include <stdarg.h>

#include "library.h"

void rt_push(rt_frame *frame, struct futhark_context *context, rt_heap *heap) {
  frame->outer = rt_running;
  frame->context = context;
  frame->heap = heap;
  frame->failure = (rt_failure){0, NULL};
  rt_running = frame;
}

rt_failure rt_pop(rt_frame *frame) {
  rt_running = frame->outer;
  return frame->failure;
}

void rt_pass_on(rt_failure failure) {
  if (!failure.status) return;
  rt_running->failure = failure;
  longjmp(rt_running->landing, 1);
}

void rt_fail(const char *format, ...) {
  static const char prefix[] = "Error: ";
  va_list args;
  va_start(args, format);
  int length = vsnprintf(NULL, 0, format, args);
  va_end(args);
  char *message = length < 0 ? NULL : malloc(sizeof prefix + length + 1);
  if (message) {
    va_start(args, format);
    vsnprintf(strcpy(message, prefix) + strlen(prefix), (size_t)length + 1, format, args);
    va_end(args);
    strcat(message, "\n");
  }
  rt_failure *failure = &rt_running->failure;
  *failure = (rt_failure){failure->status ? failure->status : FUTHARK_PROGRAM_ERROR, message};
  longjmp(rt_running->landing, 1);
}
