// The command line of a server, and its dialogue on standard input and output.

#include <ctype.h>
#include <getopt.h>

#include "server.h"

enum { MOST_THREADS = 4096 };

static const char usage[] =
    "Reads commands of Futhark's server protocol from standard input, one a line.\n"
    "\n"
    "      --param NAME=VALUE        set a tuning parameter\n"
    "      --tuning FILE             set tuning parameters from a file, with one NAME=VALUE a line\n"
    "      --print-params            list the tuning parameters\n"
    "      --num-threads COUNT       how many threads share a loop, in a server that was built with --threads\n"
    "  -D, -L, -P, --cache-file FILE change nothing; Futhark's servers debug, log, profile and cache with these\n"
    "  -h, --help                    print this text\n";

// Returns whether to go on and serve.
static boolean follow_options(int argc, char **argv, struct futhark_context_config *config) {
  static const struct option long_options[] = {
      {"param", required_argument, NULL, 'p'},
      {"tuning", required_argument, NULL, 'u'},
      {"print-params", no_argument, NULL, 'l'},
      {"num-threads", required_argument, NULL, 'n'},
      {"cache-file", required_argument, NULL, 'c'},
      {"debugging", no_argument, NULL, 'D'},
      {"log", no_argument, NULL, 'L'},
      {"profile", no_argument, NULL, 'P'},
      {"help", no_argument, NULL, 'h'},
      {0},
  };
  char *assignments[argc];
  int assignment_count = 0;
  i64 threads = 0;
  for (int option; (option = getopt_long(argc, argv, "DLPh", long_options, NULL)) != -1;) {
    switch (option) {
      case 'p': assignments[assignment_count++] = optarg; break;
      case 'u': rt_load_tuning(optarg); break;
      case 'l': rt_print_params(""); return 0;
      case 'n':
        if (!rt_parse_i64(optarg, &threads) || threads < 0 || threads > MOST_THREADS)
          rt_fail("--num-threads needs an integer from 0 to %d, not `%s`", MOST_THREADS, optarg);
        break;
      case 'c':
      case 'D':
      case 'L':
      case 'P': break;
      case 'h': printf("Usage: %s [OPTION]...\n%s", argv[0], usage); return 0;
      default: rt_fail("--help lists the options");
    }
  }
  // They override a tuning file, wherever that is named.
  for (int index = 0; index < assignment_count; index++) rt_set_param(assignments[index]);
  if (optind < argc) rt_fail("unexpected `%s`: commands are read from standard input", argv[optind]);
  futhark_context_config_set_num_threads(config, threads);
  return 1;
}

static char *read_line(void) {
  char *line = rt_alloc(1, 1);
  i64 length = 0;
  for (int c; (c = getchar()) != '\n' && c != EOF; line[length++] = c) line = rt_grow(line, length + 2, 1);
  line[length] = 0;
  if (memchr(line, 0, length)) rt_fail("the line has a null byte");
  return line;
}

// A word has no white space, or stands in double quotes. A null follows the last.
static char **split_words(char *rest) {
  char **words = rt_alloc(1, sizeof *words);
  for (i64 count = 0;; count++) {
    words = rt_grow(words, count + 1, sizeof *words);
    while (isspace((u8)*rest)) rest++;
    if (!*rest) return words[count] = NULL, words;
    boolean is_quoted = *rest == '"';
    words[count] = rest += is_quoted;
    while (*rest && (is_quoted ? *rest != '"' : !isspace((u8)*rest))) rest++;
    if (*rest) *rest++ = 0;
    else if (is_quoted) rt_fail("the line has an unclosed quote");
  }
}

static int obey_next_line(struct futhark_context *context) {
  RT_REQUEST(context, rt_obey(split_words(read_line())), rt_commit_definitions());
}

static int forget_variables(struct futhark_context *context) {
  RT_REQUEST(context, rt_undefine_all());
}

// A message may quote the program, and no line of it must pass for a mark of the protocol.
static void print_failure(const char *message) {
  puts("%%% FAILURE");
  for (const char *at = message; at && *at; at++) {
    if ((at == message || at[-1] == '\n') && !strncmp(at, "%%%", 3)) putchar(' ');
    putchar(*at);
  }
}

static void converse(struct futhark_context *context) {
  while (puts("%%% OK") != EOF && !fflush(stdout) && ungetc(getchar(), stdin) != EOF) {
    if (obey_next_line(context)) {
      rt_abandon_definitions();
      char *message = futhark_context_get_error(context);
      print_failure(message);
      free(message);
    }
    rt_close_value_file();
  }
  forget_variables(context);
}

static void serve(int argc, char **argv, struct futhark_context_config *config) {
  if (!config) rt_fail("out of memory");
  if (!follow_options(argc, argv, config)) return;
  struct futhark_context *context = futhark_context_new(config);
  if (!context) rt_fail("out of memory");
  char *error = futhark_context_get_error(context);
  if (!error) converse(context);
  futhark_context_free(context);
  rt_pass_on((rt_failure){error ? FUTHARK_PROGRAM_ERROR : 0, error});
}

int main(int argc, char **argv) {
  rt_prepare_streams();
  rt_make_arguments_utf8(&argc, &argv);
  struct futhark_context_config *config = futhark_context_config_new();
  // Nothing is allocated outside a request, so this frame needs no heap.
  rt_frame frame;
  rt_push(&frame, NULL, NULL);
  if (!setjmp(frame.landing)) {
    serve(argc, argv, config);
    if (fflush(stdout) || ferror(stdout)) rt_fail("cannot write to standard output");
  }
  rt_failure failure = rt_pop(&frame);
  if (failure.message) fputs(failure.message, stderr);
  free(failure.message);
  futhark_context_config_free(config);
  return failure.status != 0;
}
