// The part of Futhark's C API that is the same for every program.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>

#define FUTHARK_SUCCESS 0
#define FUTHARK_PROGRAM_ERROR 2
#define FUTHARK_OUT_OF_MEMORY 3

#ifdef __cplusplus
extern "C" {
#endif

// A configuration must outlive its context.
struct futhark_context_config;
struct futhark_context_config *futhark_context_config_new(void);
void futhark_context_config_free(struct futhark_context_config *cfg);
int futhark_context_config_set_tuning_param(struct futhark_context_config *cfg, const char *name, size_t value);
void futhark_context_config_set_num_threads(struct futhark_context_config *cfg, int count);

int futhark_get_tuning_param_count(void);
const char *futhark_get_tuning_param_name(int index);
const char *futhark_get_tuning_param_class(int index);

// A new context has an error if the program's constants failed.
struct futhark_context;
struct futhark_context *futhark_context_new(struct futhark_context_config *cfg);
void futhark_context_free(struct futhark_context *ctx);
int futhark_context_clear_caches(struct futhark_context *ctx);
void futhark_context_set_logging_file(struct futhark_context *ctx, FILE *file);

// The caller frees these strings.
char *futhark_context_get_error(struct futhark_context *ctx);
char *futhark_context_report(struct futhark_context *ctx);

// These change nothing. All work is done when a function returns, and nothing is profiled or kept on disk.
int futhark_context_sync(struct futhark_context *ctx);
void futhark_context_pause_profiling(struct futhark_context *ctx);
void futhark_context_unpause_profiling(struct futhark_context *ctx);
void futhark_context_config_set_debugging(struct futhark_context_config *cfg, int flag);
void futhark_context_config_set_profiling(struct futhark_context_config *cfg, int flag);
void futhark_context_config_set_logging(struct futhark_context_config *cfg, int flag);
void futhark_context_config_set_cache_file(struct futhark_context_config *cfg, const char *path);

#ifdef __cplusplus
}
#endif
