// What differs between POSIX systems and Windows.
#pragma once

#include <math.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

#include "runtime.h"

#ifdef _WIN32

#include <fcntl.h>
#include <io.h>
#include <wchar.h>

// <windows.h> would define hundreds of short names.
__declspec(dllimport) int __stdcall QueryPerformanceCounter(long long *count);
__declspec(dllimport) int __stdcall QueryPerformanceFrequency(long long *frequency);
__declspec(dllimport) wchar_t *__stdcall GetCommandLineW(void);
__declspec(dllimport) wchar_t **__stdcall CommandLineToArgvW(const wchar_t *line, int *count);
__declspec(dllimport) int __stdcall WideCharToMultiByte(unsigned page, unsigned long flags, const wchar_t *wide, int length,
                                                        char *bytes, int room, const char *fallback, int *fell_back);
__declspec(dllimport) int __stdcall MultiByteToWideChar(unsigned page, unsigned long flags, const char *bytes, int length,
                                                        wchar_t *wide, int room);
enum { RT_UTF8_PAGE = 65001, RT_LONGEST_PATH = 32768 };

#define flockfile _lock_file
#define funlockfile _unlock_file
#define getc_unlocked getc

// In text mode, binary values would gain and lose carriage returns, and end at the byte 0x1a.
static inline void rt_prepare_streams(void) {
  _setmode(_fileno(stdin), _O_BINARY);
  _setmode(_fileno(stdout), _O_BINARY);
  _setmode(_fileno(stderr), _O_BINARY);
}

// `main` gets its arguments in a local code page, and the names of entry points and parameters are UTF-8.
static inline void rt_make_arguments_utf8(int *argc, char ***argv) {
  wchar_t **wide = CommandLineToArgvW(GetCommandLineW(), argc);
  *argv = calloc(*argc + 1, sizeof **argv);
  for (int i = 0; i < *argc; i++) {
    int room = 3 * wcslen(wide[i]) + 1;
    WideCharToMultiByte(RT_UTF8_PAGE, 0, wide[i], -1, (*argv)[i] = malloc(room), room, NULL, NULL);
  }
}

static inline FILE *rt_open(const char *path, const char *mode) {
  wchar_t wide[RT_LONGEST_PATH] = {0}, wide_mode[] = {mode[0], mode[1], 0};
  MultiByteToWideChar(RT_UTF8_PAGE, 0, path, -1, wide, RT_LONGEST_PATH - 1);
  return _wfopen(wide, wide_mode);
}

static inline i64 rt_nanoseconds(void) {
  long long count, frequency;
  QueryPerformanceCounter(&count);
  QueryPerformanceFrequency(&frequency);
  return count / frequency * 1000000000 + count % frequency * 1000000000 / frequency;
}

// MinGW's `strtod` rounds some numbers just below a power of two up to it.
static inline f64 rt_strtod(const char *text, char **end) {
  int exponent;
  f64 value = strtod(text, end);
  return fabs(frexp(value, &exponent)) == 0.5 ? (f64)strtold(text, end) : value;
}

#else

#define rt_open fopen
#define rt_strtod strtod

// A closed pipe or a limit on file sizes then makes a write fail, which is reported.
static inline void rt_prepare_streams(void) {
  signal(SIGPIPE, SIG_IGN);
  signal(SIGXFSZ, SIG_IGN);
}

static inline void rt_make_arguments_utf8(int *argc, char ***argv) { (void)argc, (void)argv; }

static inline i64 rt_nanoseconds(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return now.tv_sec * 1000000000LL + now.tv_nsec;
}

#endif
