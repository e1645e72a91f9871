// A program has one set of tuning parameters and constants, and a process may have many contexts. Calls that agree on
// the parameters run side by side. Another waits until they are done, and then puts its own in place.

#include "library.h"

static struct {
  pthread_mutex_t lock;
  pthread_cond_t is_idle;
  int contexts, calls;
  // What `rt_params` held before the first context.
  rt_param *defaults;
  boolean has_constants;
  rt_heap constants;
} admission = {.lock = PTHREAD_MUTEX_INITIALIZER, .is_idle = PTHREAD_COND_INITIALIZER};

static void forget_constants(void) {
  rt_free_heap(&admission.constants);
  admission.has_constants = 0;
}

static rt_failure compute_constants(struct futhark_context *context) {
  rt_frame frame;
  rt_push(&frame, context, &admission.constants);
  if (!setjmp(frame.landing)) {
    rt_compute_constants();
    admission.has_constants = 1;
  }
  // Calls that fail, or run side by side, may lose count of their references to a constant.
  for (rt_block *block = admission.constants.first; block; block = block->next) block->references = INT64_MAX / 2;
  if (admission.has_constants) rt_free_spares(&admission.constants);
  else forget_constants();
  return rt_pop(&frame);
}

static const rt_param *wanted_param(const struct futhark_context_config *config, int index) {
  return config->params[index].value == RT_UNSET ? &admission.defaults[index] : &config->params[index];
}

static boolean is_in_place(const rt_param *param, int index) {
  return param->value == rt_params[index].value && param->is_set == rt_params[index].is_set;
}

static boolean are_in_place(const struct futhark_context_config *config) {
  for (int index = 0; rt_params[index].name; index++)
    if (!is_in_place(wanted_param(config, index), index)) return 0;
  return 1;
}

static void put_in_place(const rt_param *param, int index) {
  if (is_in_place(param, index)) return;
  rt_params[index].value = param->value;
  rt_params[index].is_set = param->is_set;
  // The other classes only change how a result is computed.
  if (!strcmp(param->class, "user")) forget_constants();
}

boolean rt_count_context(void) {
  pthread_mutex_lock(&admission.lock);
  size_t bytes = (rt_param_count() + 1) * sizeof(rt_param);
  if (!admission.defaults && (admission.defaults = malloc(bytes))) memcpy(admission.defaults, rt_params, bytes);
  boolean is_counted = admission.defaults != NULL;
  admission.contexts += is_counted;
  pthread_mutex_unlock(&admission.lock);
  return is_counted;
}

void rt_forget_context(void) {
  pthread_mutex_lock(&admission.lock);
  if (--admission.contexts == 0) {
    for (int index = 0; rt_params[index].name; index++) put_in_place(&admission.defaults[index], index);
    free(admission.defaults);
    admission.defaults = NULL;
    forget_constants();
  }
  pthread_mutex_unlock(&admission.lock);
}

static rt_failure admit_call(struct futhark_context *context) {
  pthread_mutex_lock(&admission.lock);
  while (admission.calls > 0 && !are_in_place(context->config)) pthread_cond_wait(&admission.is_idle, &admission.lock);
  for (int index = 0; rt_params[index].name; index++) put_in_place(wanted_param(context->config, index), index);
  rt_failure failure = admission.has_constants ? (rt_failure){0, NULL} : compute_constants(context);
  admission.calls++;
  pthread_mutex_unlock(&admission.lock);
  return failure;
}

static void dismiss_call(void) {
  pthread_mutex_lock(&admission.lock);
  if (--admission.calls == 0) pthread_cond_broadcast(&admission.is_idle);
  pthread_mutex_unlock(&admission.lock);
}

static rt_failure try_work(void (*work)(void *), void *data) {
  rt_frame frame;
  rt_push(&frame, rt_running->context, rt_running->heap);
  if (!setjmp(frame.landing)) work(data);
  return rt_pop(&frame);
}

void rt_run(void (*work)(void *), void *data) {
  struct futhark_context *context = rt_running->context;
  int threads_of_caller = rt_use_threads(context->config->threads);
  rt_failure failure = admit_call(context);
  if (work && !failure.status) failure = try_work(work, data);
  dismiss_call();
  rt_use_threads(threads_of_caller);
  rt_pass_on(failure);
}
