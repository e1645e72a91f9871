// Fuzzes the runtime's value reader: what it accepts must write and read back the same.
//
// The low seven bits of an input's first byte choose the type, and the top one asks for two values. The
// second byte is the rank. With -DANSWER_REQUESTS this is not a fuzzer, but what `values.rs` compares with.

#define _DEFAULT_SOURCE

#include <assert.h>
#include <setjmp.h>

#include "half.c"
#include "memory.c"
#include "read.c"
#include "write.c"

typedef struct {
  char *bytes;
  size_t size;
} buffer;

typedef struct {
  rt_port port;
  int count;
  rt_value values[2];
  i64 shapes[2][RT_MAX_RANK];
} arguments;

typedef void writer(FILE *file, rt_type type, int rank, const i64 *shape, const void *data);

static jmp_buf refusal;

void rt_fail(const char *format, ...) {
  char message[1024];
  va_list args;
  va_start(args, format);
  vsnprintf(message, sizeof message, format, args);
  va_end(args);
  assert(!strstr(message, "out of memory"));
  longjmp(refusal, 1);
}

static void release(arguments *all) {
  for (int index = 0; index < all->count; index++) rt_release(all->values[index].block);
}

// Whether the input is accepted. Either way, `all` must be released.
static boolean read_all(arguments *all, const u8 header[2], buffer input) {
  rt_port port = {"x", (header[0] & 0x7f) % (RT_UNIT + 1), header[1], 0};
  *all = (arguments){.port = port, .count = 1 + (header[0] >> 7)};
  FILE *real_input = stdin;
  stdin = fmemopen(input.bytes, input.size, "r");
  holds_minus = 0;
  volatile boolean accepted = 0;
  if (!setjmp(refusal)) {
    for (int index = 0; index < all->count; index++) {
      all->values[index].shape = all->shapes[index];
      rt_read(&all->port, &all->values[index]);
    }
    accepted = rt_input_has_ended();
  }
  fclose(stdin);
  stdin = real_input;
  return accepted;
}

static buffer written(const arguments *all, writer *write) {
  buffer output;
  FILE *file = open_memstream(&output.bytes, &output.size);
  for (const rt_value *value = all->values; value < all->values + all->count; value++) {
    write(file, all->port.type, all->port.rank, value->shape, all->port.rank ? value->data : &value->scalar);
    fputc('\n', file);
  }
  fclose(file);
  return output;
}

#ifndef ANSWER_REQUESTS

static void check_reads_back(const arguments *all, const u8 header[2], writer *write) {
  arguments again;
  buffer first = written(all, write);
  assert(read_all(&again, header, first));
  buffer second = written(&again, write);
  assert(first.size == second.size && !memcmp(first.bytes, second.bytes, first.size));
  free(first.bytes), free(second.bytes), release(&again);
}

int LLVMFuzzerTestOneInput(const u8 *data, size_t size) {
  if (size < 2) return 0;
  arguments all;
  if (read_all(&all, data, (buffer){(char *)data + 2, size - 2})) {
    check_reads_back(&all, data, rt_write_binary);
    check_reads_back(&all, data, rt_write_text);
  }
  release(&all);
  return 0;
}

#else

static void send(buffer message) {
  fwrite(&message.size, sizeof message.size, 1, stdout);
  fwrite(message.bytes, 1, message.size, stdout);
  free(message.bytes);
}

// Answers each input with its values in binary and then as text, or with two empty messages if it is
// refused. Every message comes after its size.
int main(void) {
  for (size_t size; fread(&size, sizeof size, 1, stdin);) {
    u8 *data = malloc(size);
    assert(fread(data, 1, size, stdin) == size);
    arguments all;
    if (!read_all(&all, data, (buffer){(char *)data + 2, size - 2})) release(&all), all.count = 0;
    send(written(&all, rt_write_binary));
    send(written(&all, rt_write_text));
    fflush(stdout);
    free(data), release(&all);
  }
}

#endif
