// The commands of Futhark's server protocol, of all releases. A command that fails changes no variable.

#include <errno.h>

#include "server.h"

// Words.

static i64 count_words(char **words) {
  i64 count = 0;
  while (words[count]) count++;
  return count;
}

static void require_words(char **words, i64 wanted, const char *what) {
  i64 count = count_words(words);
  if (count != wanted) rt_fail("expected %lld %s, but found %lld", (long long)wanted, what, (long long)count);
}

static i64 integer_in(const char *word) {
  i64 value;
  if (!rt_parse_i64(word, &value)) rt_fail("`%s` is not an integer", word);
  return value;
}

static i64 *integers_in(char **words, int count) {
  i64 *values = rt_alloc(count, sizeof(i64));
  for (int index = 0; index < count; index++) {
    if (!words[index]) rt_fail("expected %d integers, but found %d", count, index);
    values[index] = integer_in(words[index]);
  }
  return values;
}

static int entry_called(const char *name) {
  for (int entry = 0; rt_entries[entry].name; entry++)
    if (!strcmp(rt_entries[entry].name, name)) return entry;
  rt_fail("there is no entry point `%s`", name);
}

static const rt_api_type *type_called(const char *name) {
  for (const rt_api_type *type = rt_api_types; type->name; type++)
    if (!strcmp(type->name, name)) return type;
  rt_fail("there is no type `%s`", name);
}

static const rt_param *param_called(const char *name) {
  for (const rt_param *param = rt_params; param->name; param++)
    if (!strcmp(param->name, name)) return param;
  return NULL;
}

static rt_object *variable_of_type(const char *name, const rt_api_type *type) {
  rt_object *value = rt_variable(name);
  if (value->type != type) rt_fail("the variable `%s` has type %s, not %s", name, value->type->name, type->name);
  return value;
}

static const rt_api_type *as_array(const rt_api_type *type) {
  if (type->kind != RT_ARRAY) rt_fail("%s is not a type of arrays", type->name);
  return type;
}

static const rt_api_type *as_sum(const rt_api_type *type) {
  if (type->kind != RT_SUM) rt_fail("%s is not a sum type", type->name);
  return type;
}

static const rt_variant *fields_of(const rt_api_type *type) {
  if (type->kind == RT_SUM || type->variant_count == 0) rt_fail("the type %s has no fields", type->name);
  return type->variants;
}

// Entry points.

static void list_entry_points(char **words) {
  for (const rt_entry *entry = rt_entries; entry->name; entry++) puts(entry->name);
}

static void print_ports(const rt_api_port *ports, int count) {
  for (int index = 0; index < count; index++) printf("%s%s\n", ports[index].unique ? "*" : "", ports[index].type->name);
}

static void list_inputs(char **words) {
  const rt_signature *signature = &rt_signatures[entry_called(words[0])];
  print_ports(signature->inputs, signature->input_count);
}

static void list_outputs(char **words) {
  const rt_signature *signature = &rt_signatures[entry_called(words[0])];
  print_ports(signature->outputs, signature->output_count);
}

static void list_attributes(char **words) {
  for (const char *const *attribute = rt_signatures[entry_called(words[0])].attributes; *attribute; attribute++) puts(*attribute);
}

static void call_entry_point(char **words) {
  int entry = entry_called(words[0]);
  const rt_signature *signature = &rt_signatures[entry];
  char **outputs = words + 1, **inputs;
  require_words(outputs, signature->output_count + signature->input_count, "variables for the outputs and inputs");
  inputs = outputs + signature->output_count;
  // A call may consume its arguments, so all that can be refused is refused before it.
  rt_object ***places = rt_alloc(signature->output_count, sizeof *places);
  for (int index = 0; index < signature->output_count; index++) places[index] = rt_define(outputs[index], NULL);
  rt_object **arguments = rt_alloc(signature->input_count, sizeof *arguments);
  for (int index = 0; index < signature->input_count; index++)
    arguments[index] = variable_of_type(inputs[index], signature->inputs[index].type);
  i64 start = rt_nanoseconds();
  rt_object **results = rt_call(entry, arguments);
  printf("runtime: %lld\n", (long long)(rt_nanoseconds() - start) / 1000);
  for (int index = 0; index < signature->output_count; index++) *places[index] = results[index];
}

// Variables and files.

static FILE *value_file;

void rt_close_value_file(void) {
  if (value_file) fclose(value_file);
  value_file = NULL;
}

static void restore_variables(char **words) {
  if (count_words(words + 1) % 2 != 0) rt_fail("each variable needs a type");
  if (!(value_file = rt_open(words[0], "rb"))) rt_fail("cannot read %s: %s", words[0], strerror(errno));
  rt_read_from(value_file);
  for (char **pair = words + 1; *pair; pair += 2) {
    rt_object *value = rt_new_object(type_called(pair[1]));
    rt_define(pair[0], value);
    for (int leaf = 0; leaf < value->type->leaf_count; leaf++) {
      const rt_leaf *layout = &value->type->leaves[leaf];
      rt_read(&(rt_port){pair[0], layout->type, layout->rank, 0}, &value->leaves[leaf]);
    }
  }
  if (!rt_input_has_ended()) rt_fail("%s goes on after the last value", words[0]);
}

static void store_variables(char **words) {
  for (char **name = words + 1; *name; name++) rt_variable(*name);
  if (!(value_file = rt_open(words[0], "wb"))) rt_fail("cannot write to %s: %s", words[0], strerror(errno));
  for (char **name = words + 1; *name; name++) {
    const rt_object *value = rt_variable(*name);
    for (int leaf = 0; leaf < value->type->leaf_count; leaf++) {
      const rt_leaf *layout = &value->type->leaves[leaf];
      rt_write_binary(value_file, layout->type, layout->rank, value->leaves[leaf].shape, rt_leaf_data(value, leaf));
    }
  }
  if (fflush(value_file) || ferror(value_file)) rt_fail("cannot write to %s: %s", words[0], strerror(errno));
}

static void free_variables(char **words) {
  for (char **name = words; *name; name++) rt_variable(*name);
  for (char **name = words; *name; name++) rt_undefine(*name);
}

static void rename_variable(char **words) {
  rt_define(words[1], rt_variable(words[0]));
  rt_commit_definitions();
  rt_undefine(words[0]);
}

// Types.

static void list_types(char **words) {
  for (const rt_api_type *type = rt_api_types; type->name; type++) puts(type->name);
}

static void print_type(char **words) {
  puts(rt_variable(words[0])->type->name);
}

static void print_kind(char **words) {
  static const char *const names[] = {
      [RT_PRIMITIVE] = "primitive", [RT_ARRAY] = "array", [RT_RECORD] = "record", [RT_SUM] = "sum", [RT_OPAQUE] = "opaque"};
  puts(names[type_called(words[0])->kind]);
}

// Arrays.

static void print_rank(char **words) {
  printf("%d\n", as_array(type_called(words[0]))->rank);
}

static void print_element_type(char **words) {
  puts(as_array(type_called(words[0]))->element->name);
}

static void print_shape(char **words) {
  const rt_object *array = rt_variable(words[0]);
  int rank = as_array(array->type)->rank;
  for (int dimension = 0; dimension < rank; dimension++) printf("%lld\n", (long long)array->leaves[0].shape[dimension]);
}

static void gather_array(char **words) {
  const rt_api_type *type = as_array(type_called(words[1]));
  const i64 *shape = integers_in(words + 2, type->rank);
  char **names = words + 2 + type->rank;
  i64 count = rt_count(type->rank, shape);
  require_words(names, count, "elements");
  rt_object **elements = rt_alloc(count, sizeof *elements);
  for (i64 index = 0; index < count; index++) elements[index] = variable_of_type(names[index], type->element);
  rt_define(words[0], rt_gather(type, shape, elements));
}

static const i64 *indices_into(const rt_object *array, char **words) {
  require_words(words, as_array(array->type)->rank, "indices");
  return integers_in(words, array->type->rank);
}

static void index_array(char **words) {
  const rt_object *array = rt_variable(words[1]);
  rt_define(words[0], rt_get_element(array, indices_into(array, words + 2)));
}

static void update_array(char **words) {
  rt_object *array = rt_variable(words[0]);
  const i64 *indices = indices_into(array, words + 2);
  rt_set_element(array, indices, variable_of_type(words[1], array->type->element));
}

// Records, arrays of them, and sums.

static rt_object *from_members(const rt_api_type *type, int variant, char **names) {
  const rt_variant *form = &type->variants[variant];
  require_words(names, form->member_count, "values");
  rt_object **members = rt_alloc(form->member_count, sizeof *members);
  for (int index = 0; index < form->member_count; index++) members[index] = variable_of_type(names[index], form->members[index].type);
  return rt_construct(type, variant, members);
}

static void define_members(const rt_object *whole, int variant, char **names) {
  require_words(names, whole->type->variants[variant].member_count, "new variables");
  for (int index = 0; names[index]; index++) rt_define(names[index], rt_project(whole, variant, index));
}

static void list_fields(char **words) {
  const rt_variant *fields = fields_of(type_called(words[0]));
  for (int index = 0; index < fields->member_count; index++)
    printf("%s %s\n", fields->members[index].name, fields->members[index].type->name);
}

static void join_fields(char **words) {
  const rt_api_type *type = type_called(words[1]);
  fields_of(type);
  rt_define(words[0], from_members(type, 0, words + 2));
}

static void split_fields(char **words) {
  const rt_object *whole = rt_variable(words[0]);
  fields_of(whole->type);
  define_members(whole, 0, words + 1);
}

static void project_field(char **words) {
  const rt_object *record = rt_variable(words[1]);
  const rt_variant *fields = fields_of(record->type);
  int index = 0;
  while (index < fields->member_count && strcmp(fields->members[index].name, words[2])) index++;
  if (index == fields->member_count) rt_fail("the type %s has no field `%s`", record->type->name, words[2]);
  rt_define(words[0], rt_project(record, 0, index));
}

static void list_variants(char **words) {
  const rt_api_type *type = as_sum(type_called(words[0]));
  for (const rt_variant *variant = type->variants; variant < type->variants + type->variant_count; variant++) {
    puts(variant->name);
    for (int index = 0; index < variant->member_count; index++) printf("- %s\n", variant->members[index].type->name);
  }
}

static void print_variant(char **words) {
  const rt_object *sum = rt_variable(words[0]);
  const rt_api_type *type = as_sum(sum->type);
  puts(type->variants[rt_variant_of(sum)].name);
}

static void construct_sum(char **words) {
  const rt_api_type *type = as_sum(type_called(words[1]));
  int variant = 0;
  while (variant < type->variant_count && strcmp(type->variants[variant].name, words[2])) variant++;
  if (variant == type->variant_count) rt_fail("the type %s has no variant `%s`", type->name, words[2]);
  rt_define(words[0], from_members(type, variant, words + 3));
}

static void destruct_sum(char **words) {
  const rt_object *sum = rt_variable(words[0]);
  as_sum(sum->type);
  define_members(sum, rt_variant_of(sum), words + 1);
}

// The context.

static void list_params(char **words) {
  for (const char *const *name = rt_signatures[entry_called(words[0])].params; *name; name++)
    if (param_called(*name)) puts(*name);
}

static void print_param_class(char **words) {
  const rt_param *param = param_called(words[0]);
  if (!param) rt_fail("there is no tuning parameter `%s`", words[0]);
  puts(param->class);
}

static void change_param(char **words) {
  if (futhark_context_config_set_tuning_param(rt_running->context->config, words[0], integer_in(words[1])))
    rt_fail("there is no tuning parameter `%s`", words[0]);
}

static void clear_caches(char **words) {
  rt_free_spares(rt_running->heap);
}

static void pause_profiling(char **words) {
  futhark_context_pause_profiling(rt_running->context);
}

static void unpause_profiling(char **words) {
  futhark_context_unpause_profiling(rt_running->context);
}

static void print_report(char **words) {
  char *report = futhark_context_report(rt_running->context);
  if (!report) rt_fail("out of memory");
  puts(report);
  free(report);
}

static const struct command {
  const char *name;
  void (*obey)(char **words);
  // The words that must follow the name, and whether more may.
  int needed;
  boolean takes_more;
} commands[] = {
    {"entry_points", list_entry_points, 0, 0},
    {"inputs", list_inputs, 1, 0},
    {"outputs", list_outputs, 1, 0},
    {"output", list_outputs, 1, 0},
    {"attributes", list_attributes, 1, 0},
    {"call", call_entry_point, 1, 1},
    {"restore", restore_variables, 1, 1},
    {"store", store_variables, 1, 1},
    {"free", free_variables, 0, 1},
    {"rename", rename_variable, 2, 0},
    {"types", list_types, 0, 0},
    {"type", print_type, 1, 0},
    {"kind", print_kind, 1, 0},
    {"rank", print_rank, 1, 0},
    {"elemtype", print_element_type, 1, 0},
    {"shape", print_shape, 1, 0},
    {"new_array", gather_array, 2, 1},
    {"index", index_array, 2, 1},
    {"set", update_array, 2, 1},
    {"fields", list_fields, 1, 0},
    {"new", join_fields, 2, 1},
    {"zip", join_fields, 2, 1},
    {"unzip", split_fields, 1, 1},
    {"project", project_field, 3, 0},
    {"variants", list_variants, 1, 0},
    {"variant", print_variant, 1, 0},
    {"construct", construct_sum, 3, 1},
    {"destruct", destruct_sum, 1, 1},
    {"tuning_params", list_params, 1, 0},
    {"tuning_param_class", print_param_class, 1, 0},
    {"set_tuning_param", change_param, 2, 0},
    {"clear", clear_caches, 0, 0},
    {"pause_profiling", pause_profiling, 0, 0},
    {"unpause_profiling", unpause_profiling, 0, 0},
    {"report", print_report, 0, 0},
    {0},
};

void rt_obey(char **words) {
  if (!words[0]) rt_fail("the line has no command");
  const struct command *command = commands;
  while (command->name && strcmp(command->name, words[0])) command++;
  if (!command->name) rt_fail("there is no command `%s`", words[0]);
  i64 count = count_words(words + 1);
  if (count < command->needed || (count > command->needed && !command->takes_more))
    rt_fail("`%s` takes %s%d arguments, not %lld", command->name, command->takes_more ? "at least " : "", command->needed,
            (long long)count);
  command->obey(words + 1);
}
