// The command line of an executable.

#include <errno.h>
#include <getopt.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include "values.h"

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "values are read and written as little-endian");

typedef struct {
  const char *entry, *times;
  i64 runs;
  boolean warms_up, binary, silent;
} options;

static const char usage[] =
    "Reads the arguments of an entry point from standard input, and prints its results.\n"
    "\n"
    "  -e, --entry-point NAME        the entry point to run (default: main)\n"
    "  -b, --binary-output           print results in the binary format\n"
    "  -n, --no-print-result         print no results\n"
    "  -r, --runs COUNT              run COUNT times, after one run to warm up\n"
    "  -t, --write-runtime-to FILE   write the microseconds that each run took to FILE\n"
    "      --param NAME=VALUE        set a tuning parameter\n"
    "      --tuning FILE             set tuning parameters from a file, with one NAME=VALUE a line\n"
    "      --print-params            list the tuning parameters\n"
    "  -D, -L, -P                    change nothing; Futhark's executables debug, log and profile with these\n"
    "  -h, --help                    print this text\n";

void rt_fail(const char *format, ...) {
  va_list args;
  va_start(args, format);
  // If several threads fail, the first one speaks and the others wait here for the end.
  flockfile(stderr);
  fputs("Error: ", stderr);
  vfprintf(stderr, format, args);
  fputc('\n', stderr);
  va_end(args);
  fflush(stderr);
  // Blocks are still in use, which a leak checker would report if it ran.
  _Exit(1);
}

// A write that failed may have emptied the buffer, so flushing alone would not tell.
static void finish_writing(FILE *file, const char *name) {
  if (fflush(file) || ferror(file) || fclose(file)) rt_fail("cannot write to %s: %s", name, strerror(errno));
}

static void list_entries(FILE *file) {
  fputs("Entry points:\n", file);
  for (const rt_entry *entry = rt_entries; entry->name; entry++) fprintf(file, "  %s\n", entry->name);
}

static void print_help(const char *program) {
  printf("Usage: %s [OPTION]...\n%s\n", program, usage);
  list_entries(stdout);
  if (rt_params[0].name) puts("\nTuning parameters:");
  rt_print_params("  ");
  finish_writing(stdout, "standard output");
}

static options parse_options(int argc, char **argv) {
  static const struct option long_options[] = {
      {"entry-point", required_argument, NULL, 'e'},
      {"binary-output", no_argument, NULL, 'b'},
      {"no-print-result", no_argument, NULL, 'n'},
      {"runs", required_argument, NULL, 'r'},
      {"write-runtime-to", required_argument, NULL, 't'},
      {"param", required_argument, NULL, 'p'},
      {"tuning", required_argument, NULL, 'u'},
      {"print-params", no_argument, NULL, 'l'},
      {"debugging", no_argument, NULL, 'D'},
      {"log", no_argument, NULL, 'L'},
      {"profile", no_argument, NULL, 'P'},
      {"help", no_argument, NULL, 'h'},
      {0},
  };
  options chosen = {.entry = "main", .runs = 1};
  char *assignments[argc];
  int assignment_count = 0;
  for (int option; (option = getopt_long(argc, argv, "e:bnr:t:DLPh", long_options, NULL)) != -1;) {
    switch (option) {
      case 'e': chosen.entry = optarg; break;
      case 'b': chosen.binary = 1; break;
      case 'n': chosen.silent = 1; break;
      case 'r':
        if (!rt_parse_i64(optarg, &chosen.runs)) rt_fail("-r needs an integer, not `%s`", optarg);
        chosen.warms_up = 1;
        break;
      case 't': chosen.times = optarg; break;
      case 'p': assignments[assignment_count++] = optarg; break;
      case 'u': rt_load_tuning(optarg); break;
      case 'l': rt_print_params(""), finish_writing(stdout, "standard output"), exit(0);
      case 'D':
      case 'L':
      case 'P': break;
      case 'h': print_help(argv[0]), exit(0);
      default: rt_fail("--help lists the options");
    }
  }
  // They override a tuning file, wherever that is named.
  for (int index = 0; index < assignment_count; index++) rt_set_param(assignments[index]);
  if (chosen.runs < 1) rt_fail("-r needs at least 1 run");
  if (optind < argc) rt_fail("unexpected `%s`: arguments are read from standard input", argv[optind]);
  return chosen;
}

static const rt_entry *find_entry(const char *name) {
  for (const rt_entry *entry = rt_entries; entry->name; entry++)
    if (!strcmp(entry->name, name)) return entry;
  list_entries(stderr);
  rt_fail("there is no entry point `%s`; choose one with -e", name);
}

static void *zeroed(i64 count, i64 size) {
  return memset(rt_alloc(count, size), 0, count * size);
}

static rt_value *new_values(const rt_port *ports) {
  int count = 0;
  while (ports[count].name) count++;
  rt_value *values = zeroed(count, sizeof(rt_value));
  for (int index = 0; index < count; index++) values[index].shape = zeroed(ports[index].rank, sizeof(i64));
  return values;
}

static void free_values(const rt_port *ports, rt_value *values) {
  for (int index = 0; ports[index].name; index++) {
    rt_release(values[index].block);
    rt_release(values[index].shape);
  }
  rt_release(values);
}

static rt_value *read_inputs(const rt_entry *entry) {
  rt_value *inputs = new_values(entry->inputs);
  rt_read_from(stdin);
  for (int index = 0; entry->inputs[index].name; index++) rt_read(&entry->inputs[index], &inputs[index]);
  // Someone at a terminal should not have to end the input.
  if (!isatty(STDIN_FILENO) && !rt_input_has_ended())
    rt_fail("the input goes on after the last argument of `%s`", entry->name);
  return inputs;
}

// Inputs for a run that is not the last, with a copy of each array that the run will consume.
static rt_value *lend(const rt_port *ports, const rt_value *inputs) {
  rt_value *lent = new_values(ports);
  for (int index = 0; ports[index].name; index++) {
    const rt_port *port = &ports[index];
    const rt_value *from = &inputs[index];
    rt_value *to = &lent[index];
    memcpy(to->shape, from->shape, port->rank * sizeof(i64));
    to->scalar = from->scalar;
    if (port->consumed) {
      i64 bytes = rt_count(port->rank, from->shape) * rt_types[port->type].size;
      to->data = to->block = memcpy(rt_alloc(bytes, 1), from->data, bytes);
    } else {
      rt_retain(to->data = to->block = from->block);
    }
  }
  return lent;
}

// Takes over the inputs, and returns the outputs.
static rt_value *run(const rt_entry *entry, rt_value *inputs, FILE *times) {
  rt_value *outputs = new_values(entry->outputs);
  i64 start = rt_nanoseconds();
  entry->run(inputs, outputs);
  if (times) fprintf(times, "%lld\n", (long long)(rt_nanoseconds() - start) / 1000);
  free_values(entry->inputs, inputs);
  return outputs;
}

static void print_outputs(const rt_port *ports, const rt_value *outputs, boolean binary) {
  for (const rt_port *port = ports; port->name; port++) {
    const rt_value *value = &outputs[port - ports];
    const void *data = port->rank == 0 ? &value->scalar : value->data;
    (binary ? rt_write_binary : rt_write_text)(stdout, port->type, port->rank, value->shape, data);
    if (!binary) putchar('\n');
  }
  finish_writing(stdout, "standard output");
}

int main(int argc, char **argv) {
  rt_prepare_streams();
  rt_make_arguments_utf8(&argc, &argv);
  options chosen = parse_options(argc, argv);
  const rt_entry *entry = find_entry(chosen.entry);
  FILE *times = chosen.times ? rt_open(chosen.times, "wb") : NULL;
  if (chosen.times && !times) rt_fail("cannot write to %s: %s", chosen.times, strerror(errno));
  rt_value *inputs = read_inputs(entry);
  rt_compute_constants();

  if (chosen.warms_up) free_values(entry->outputs, run(entry, lend(entry->inputs, inputs), NULL));
  for (i64 done = 1; done < chosen.runs; done++)
    free_values(entry->outputs, run(entry, lend(entry->inputs, inputs), times));
  rt_value *outputs = run(entry, inputs, times);

  if (times) finish_writing(times, chosen.times);
  if (!chosen.silent) print_outputs(entry->outputs, outputs, chosen.binary);
  free_values(entry->outputs, outputs);
  rt_release_constants();
  return 0;
}
