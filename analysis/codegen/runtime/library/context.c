// Configurations and contexts.

#include "library.h"

int rt_param_count(void) {
  int count = 0;
  while (rt_params[count].name) count++;
  return count;
}

int futhark_get_tuning_param_count(void) {
  return rt_param_count();
}

static boolean is_param_index(int index) {
  return index >= 0 && index < rt_param_count();
}

const char *futhark_get_tuning_param_name(int index) {
  return is_param_index(index) ? rt_params[index].name : NULL;
}

const char *futhark_get_tuning_param_class(int index) {
  return is_param_index(index) ? rt_params[index].class : NULL;
}

struct futhark_context_config *futhark_context_config_new(void) {
  int count = rt_param_count();
  struct futhark_context_config *config = calloc(1, sizeof *config + (count + 1) * sizeof(rt_param));
  for (int index = 0; config && index < count; index++) {
    const rt_param *param = &rt_params[index];
    config->params[index] = (rt_param){param->name, param->short_name, param->class, RT_UNSET, 0};
  }
  return config;
}

void futhark_context_config_free(struct futhark_context_config *config) {
  free(config);
}

int futhark_context_config_set_tuning_param(struct futhark_context_config *config, const char *name, size_t value) {
  return !rt_set_params_called(config->params, name, value);
}

void futhark_context_config_set_num_threads(struct futhark_context_config *config, int count) {
  config->threads = count;
}

void rt_begin_request(rt_frame *frame, struct futhark_context *context) {
  pthread_mutex_lock(&context->lock);
  rt_push(frame, context, &context->heap);
}

int rt_end_request(rt_frame *frame) {
  struct futhark_context *context = frame->context;
  rt_sweep();
  rt_failure failure = rt_pop(frame);
  if (failure.status) {
    free(context->error);
    context->error = failure.message;
  }
  pthread_mutex_unlock(&context->lock);
  return failure.status;
}

static int prepare_constants(struct futhark_context *context) {
  RT_REQUEST(context, rt_run(NULL, NULL));
}

struct futhark_context *futhark_context_new(struct futhark_context_config *config) {
  struct futhark_context *context = calloc(1, sizeof *context);
  if (!context || !rt_count_context()) {
    free(context);
    return NULL;
  }
  context->config = config;
  context->log = stderr;
  pthread_mutex_init(&context->lock, NULL);
  prepare_constants(context);
  return context;
}

void futhark_context_free(struct futhark_context *context) {
  if (!context) return;
  rt_forget_context();
  rt_free_heap(&context->heap);
  pthread_mutex_destroy(&context->lock);
  free(context->error);
  free(context);
}

int futhark_context_clear_caches(struct futhark_context *context) {
  RT_REQUEST(context, rt_free_spares(&context->heap));
}

void futhark_context_set_logging_file(struct futhark_context *context, FILE *file) {
  pthread_mutex_lock(&context->lock);
  context->log = file ? file : stderr;
  pthread_mutex_unlock(&context->lock);
}

char *futhark_context_get_error(struct futhark_context *context) {
  pthread_mutex_lock(&context->lock);
  char *error = context->error;
  context->error = NULL;
  pthread_mutex_unlock(&context->lock);
  return error;
}

char *futhark_context_report(struct futhark_context *context) {
  (void)context;
  return strdup("{\"memory\":{},\"events\":[]}");
}

int futhark_context_sync(struct futhark_context *context) {
  (void)context;
  return FUTHARK_SUCCESS;
}

void futhark_context_pause_profiling(struct futhark_context *context) { (void)context; }
void futhark_context_unpause_profiling(struct futhark_context *context) { (void)context; }
void futhark_context_config_set_debugging(struct futhark_context_config *config, int flag) { (void)config, (void)flag; }
void futhark_context_config_set_profiling(struct futhark_context_config *config, int flag) { (void)config, (void)flag; }
void futhark_context_config_set_logging(struct futhark_context_config *config, int flag) { (void)config, (void)flag; }
void futhark_context_config_set_cache_file(struct futhark_context_config *config, const char *path) { (void)config, (void)path; }
