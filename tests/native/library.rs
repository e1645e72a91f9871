//! `build --library`: the three files, and C programs that use them.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::{Value, json};
use tempfile::TempDir;

use crate::{SANITIZE, Source, build_command, futhark_ir, programs_folder, run, text};

const TWO_RESULTS: &str =
    r#"entry("main", {x: u8}, {u8, f16}) entry_main (x_1 : i8) : {i8, f16} = { {x_1, 1.0f16} }"#;

pub(crate) fn sample() -> PathBuf {
    programs_folder().join("../library/sample.fut_soacs")
}

struct Folder(TempDir);

impl Folder {
    fn new() -> Folder {
        Folder(tempfile::Builder::new().prefix("blå bær ").tempdir().unwrap())
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    /// Gives the warnings.
    #[track_caller]
    fn build(&self, source: &Path, name: &str, flags: &[&str]) -> String {
        let output = run(build_command(source, &self.path(name)).arg("--library").args(flags), "");
        assert!(output.status.success(), "{}", text(&output.stderr));
        text(&output.stderr)
    }

    fn manifest(&self, name: &str) -> Value {
        serde_json::from_slice(&fs::read(self.path(name).with_extension("json")).unwrap()).unwrap()
    }

    #[track_caller]
    fn succeed(&self, program: impl AsRef<std::ffi::OsStr>, args: &str) {
        let mut command = Command::new(program);
        command.args(args.split_whitespace()).current_dir(&self.0).env("OMP_WAIT_POLICY", "passive");
        let output = run(&mut command, "");
        assert!(output.status.success(), "{command:?}: {}", text(&output.stderr));
    }
}

fn call_sample(flags: &[&str], cflags: &str) {
    let folder = Folder::new();
    folder.build(&sample(), "sample", flags);
    fs::copy(sample().with_file_name("caller.c"), folder.path("caller.c")).unwrap();
    folder.succeed("cc", &format!("{cflags} -std=c99 -pthread caller.c sample.c -lm -o caller"));
    folder.succeed(folder.path("caller"), "");
}

#[test]
fn a_caller_gets_values_and_errors_and_nothing_leaks() {
    call_sample(&[], SANITIZE);
}

#[test]
fn a_failure_in_a_shared_loop_comes_back_too() {
    call_sample(&["--threads", "--checked"], &format!("{SANITIZE} -fopenmp -DWITH_GUARDS"));
}

/// Only here are blocks reused, which a sanitizer prevents.
#[test]
fn a_library_without_asserts_or_openmp_works() {
    call_sample(&["--threads", "--unsafe"], "-O1 -DWITHOUT_ASSERTS");
}

#[cfg(target_os = "linux")]
#[test]
fn a_loaded_library_keeps_apart_from_a_linked_one() {
    let folder = Folder::new();
    let constant = |entry: &str, value: u8| {
        Source::new(
            "fut_soacs",
            &format!(r#"entry("{entry}", {{}}, i32) f () : {{i32}} = {{ {{{value}i32}} }}"#),
        )
    };
    folder.build(constant("one", 1).path(), "linked", &[]);
    folder.build(constant("two", 2).path(), "loaded", &["--threads"]);
    let caller = r#"#include <dlfcn.h>
        #include "linked.h"
        #include "loaded.h"
        #define LOADED(name) ((__typeof__(name) *)dlsym(library, #name))
        int main(void) {
          void *library = dlopen("./loaded.so", RTLD_NOW);
          int32_t one = 0, two = 0;
          futhark_entry_one(futhark_context_new(futhark_context_config_new()), &one);
          struct futhark_context_config *config = LOADED(futhark_context_config_new)();
          if (LOADED(futhark_context_config_set_tuning_param)(config, "threads.min_work", 0)) return 1;
          LOADED(futhark_entry_two)(LOADED(futhark_context_new)(config), &two);
          return one != 1 || two != 2;
        }"#;
    fs::write(folder.path("caller.c"), caller).unwrap();
    folder.succeed("cc", "-shared -fPIC -pthread loaded.c -lm -o loaded.so");
    folder.succeed("cc", "-rdynamic -pthread caller.c linked.c -lm -ldl -o caller");
    folder.succeed(folder.path("caller"), "");
}

#[test]
fn the_manifest_describes_entry_points_and_types() {
    let folder = Folder::new();
    folder.build(&sample(), "sample", &[]);
    let manifest = folder.manifest("sample");
    assert_eq!((&manifest["backend"], &manifest["version"]), (&json!("c"), &json!("0.27.1")));
    assert_eq!(
        manifest["entry_points"]["clear"],
        json!({
            "cfun": "futhark_entry_clear",
            "inputs": [{"name": "xs", "type": "[]i64", "unique": true}],
            "output": {"type": "[]i64", "unique": true},
            "attributes": [],
            "tuning_params": ["step"],
        })
    );
    assert_eq!(manifest["types"]["[][]i64"]["ops"]["new_raw"], "futhark_new_raw_i64_2d");
    assert_eq!(manifest["types"]["[]row"]["record_array"]["fields"][1]["type"], "[][]i64");
    assert_eq!(
        manifest["types"]["choice"]["sum"]["variants"][2],
        json!({
            "name": "size",
            "payload": ["u32"],
            "construct": "futhark_new_opaque_choice_size",
            "destruct": "futhark_destruct_opaque_choice_size",
        })
    );
}

#[test]
fn an_older_release_has_a_list_of_results() {
    let (folder, source) = (Folder::new(), Source::new("fut_soacs", TWO_RESULTS));
    folder.build(source.path(), "old", &["--futhark-version", "0.25.27"]);
    assert_eq!(
        folder.manifest("old")["entry_points"]["main"],
        json!({
            "cfun": "futhark_entry_main",
            "inputs": [{"name": "x", "type": "u8", "unique": false}],
            "outputs": [{"type": "u8", "unique": false}, {"type": "f16", "unique": false}],
            "tuning_params": [],
        })
    );
    let header = fs::read_to_string(folder.path("old.h")).unwrap();
    assert!(
        header.contains(
            "_main(struct futhark_context *ctx, uint8_t *out0, uint16_t *out1, const uint8_t in0_x);"
        )
    );
    let flags = ["--library", "--futhark-version", "0.27.1"];
    let refusal = run(build_command(source.path(), &folder.path("new")).args(flags), "");
    assert!(
        text(&refusal.stderr).contains("the API of 0.27.1 needs one result"),
        "{}",
        text(&refusal.stderr)
    );
    assert!(!folder.path("new.h").exists());
}

#[test]
fn odd_names_and_types_still_compile() {
    let program = r#"types {
          type "m.t" = record { x': i32 }
          type "m_t" = record { x': i32 }
          type "*/ \"é\"??/ \\" = sum { [i32] #a' (f64, [5]) }
        }
        entry("\"é\"", {int: opaque "m.t", ctx: opaque "m_t"}, opaque "*/ \"é\"??/ \\")
          f (x_1 : i32, y_2 : i32) : {i32} = { {x_1} }"#;
    let folder = Folder::new();
    let warnings = folder.build(Source::new("fut_soacs", program).path(), "odd", &["-g"]);
    assert!(warnings.contains("so the API cannot take it apart"), "{warnings}");
    folder.succeed("cc", "-std=c99 -fsyntax-only odd.c odd.h");
    let manifest = folder.manifest("odd");
    assert_eq!(manifest["entry_points"]["\"é\""]["output"]["type"], "*/ \"é\"??/ \\");
    assert_ne!(manifest["types"]["m.t"]["ctype"], manifest["types"]["m_t"]["ctype"]);
}

#[test]
fn only_a_generated_library_is_replaced_unasked() {
    let folder = Folder::new();
    fs::write(folder.path("v1.2.fut_soacs"), TWO_RESULTS).unwrap();
    let build = || run(futhark_ir().args(["build", "--library"]).arg(folder.path("v1.2.fut_soacs")), "");
    assert!(build().status.success() && build().status.success());
    fs::write(folder.path("v1.2.c"), "int mine;").unwrap();
    assert!(text(&build().stderr).contains("v1.2.c is not part of a generated library"));
    assert_eq!(fs::read_to_string(folder.path("v1.2.c")).unwrap(), "int mine;");
}
