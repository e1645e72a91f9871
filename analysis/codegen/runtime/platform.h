// What differs between POSIX systems and Windows.
#pragma once

#include <signal.h>
#include <stdio.h>
#include <time.h>
#include <unistd.h>

#include "runtime.h"

#ifdef _WIN32

#include <fcntl.h>
#include <io.h>

// <windows.h> would define hundreds of short names.
__declspec(dllimport) int __stdcall QueryPerformanceCounter(long long *count);
__declspec(dllimport) int __stdcall QueryPerformanceFrequency(long long *frequency);

#define flockfile _lock_file
#define funlockfile _unlock_file
#define getchar_unlocked getchar

// In text mode, binary values would gain and lose carriage returns, and end at the byte 0x1a.
static inline void rt_prepare_streams(void) {
  _setmode(_fileno(stdin), _O_BINARY);
  _setmode(_fileno(stdout), _O_BINARY);
  _setmode(_fileno(stderr), _O_BINARY);
}

static inline i64 rt_nanoseconds(void) {
  long long count, frequency;
  QueryPerformanceCounter(&count);
  QueryPerformanceFrequency(&frequency);
  return count / frequency * 1000000000 + count % frequency * 1000000000 / frequency;
}

#else

// A closed pipe or a limit on file sizes then makes a write fail, which is reported.
static inline void rt_prepare_streams(void) {
  signal(SIGPIPE, SIG_IGN);
  signal(SIGXFSZ, SIG_IGN);
}

static inline i64 rt_nanoseconds(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return now.tv_sec * 1000000000LL + now.tv_nsec;
}

#endif
