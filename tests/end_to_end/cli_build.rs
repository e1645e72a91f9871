use std::fs::{self, File};
use std::os::unix::fs::symlink;
use std::os::unix::process::ExitStatusExt;
use std::process::Command;

use rustix::process::{Pid, Signal, kill_process};

use crate::PROGRAM;
use crate::sandbox::{Sandbox, output_of, run};
use crate::stalled_compiler::StalledCompiler;

/// Apple's C compiler has no OpenMP.
const THREADS: &str = if cfg!(target_os = "macos") { "" } else { "--threads" };

fn with_program() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("a.fut_soacs", PROGRAM);
    sandbox
}

#[test]
fn emitted_c_compiles_alone_as_its_first_line_says() {
    for flags in ["", &format!("{THREADS} -g")] {
        let sandbox = Sandbox::new();
        let c = run(&mut sandbox.command(&format!("build - --emit c {flags}")), PROGRAM).stdout;
        sandbox.write("program.c", &c);
        let arguments = c.lines().next().unwrap().strip_prefix("// Compile with: cc ").unwrap();
        assert_eq!(arguments.contains("-fopenmp"), flags.contains("--threads"));
        let outcome = run(Command::new("cc").args(arguments.split(' ')).current_dir(sandbox.path("")), "");
        assert_eq!((outcome.status, outcome.stderr.as_str()), (0, ""));
        assert_eq!(output_of(&sandbox.path("a.out"), "1"), "43i32");
    }
}

#[test]
fn emitted_code_goes_to_a_file_and_needs_no_place_for_an_executable() {
    let sandbox = with_program();
    sandbox.write("a", "my notes");
    sandbox.write("code", "older code");
    symlink("code", sandbox.path("link")).unwrap();
    for code in ["c", "asm"] {
        let printed = sandbox.run(&format!("build a.fut_soacs --emit {code}")).stdout;
        let outcome = sandbox.run(&format!("build a.fut_soacs --emit {code} -o link"));
        assert_eq!((outcome.status, outcome.stdout.as_str()), (0, ""));
        assert!(printed.contains("42") && printed == sandbox.read("code"));
    }
    assert_eq!(sandbox.names_in(""), ["a", "a.fut_soacs", "code", "link"]);
}

#[cfg(target_os = "linux")]
#[test]
fn assembly_quotes_the_ir_and_has_no_debug_data() {
    let sandbox = Sandbox::new();
    sandbox.write("d/\"å\\.fut_soacs", format!("\u{feff}{}", PROGRAM.replace('\n', "\r\n")));
    let assembly = sandbox.run("build d/\"å\\.fut_soacs --emit asm -g").stdout;
    let (_, code) =
        assembly.split_once("# \"å\\.fut_soacs:4  let {y_3 : i32} = add32(x_1, k_2)\n").expect(&assembly);
    assert!(code.contains("42"), "{assembly}");
    for noise in [".cfi", ".loc\t", ".loc ", ".debug", ".LVL", ".LFB", ".file"] {
        assert!(!assembly.contains(noise), "{assembly}");
    }
}

#[cfg(target_os = "linux")]
#[test]
fn gdb_stops_on_a_line_in_a_loop_from_any_folder() {
    let sandbox = Sandbox::new();
    let program = include_str!("../../examples/4-build.fut_soacs");
    let (index, line) =
        program.lines().enumerate().find(|(_, line)| line.contains("let {product_7")).unwrap();
    sandbox.write("a.fut_soacs", program);
    sandbox.write("input", "[1, 2, 3] [4, 5, 6]");
    assert_eq!(sandbox.run("build -g a.fut_soacs").status, 0);
    let stop = format!("break a.fut_soacs:{}", index + 1);
    let start = format!("run < '{}'", sandbox.path("input").display());
    let mut gdb = Command::new("gdb");
    gdb.args(["-nx", "-batch", "-ex", &stop, "-ex", &start]).arg(sandbox.path("a"));
    let Ok(output) = gdb.current_dir("/").env_remove("DEBUGINFOD_URLS").output() else {
        return eprintln!("skipped, as there is no gdb");
    };
    let printed = String::from_utf8_lossy(&output.stdout);
    assert!(printed.contains(&format!("{}\t{line}", index + 1)), "{output:?}");
}

#[test]
fn no_path_is_taken_for_an_option() {
    let sandbox = Sandbox::new();
    for name in ["-o", "@list", "-x y/$(z) é"] {
        let source = format!("{name}.fut_soacs");
        sandbox.write(&source, PROGRAM);
        let mut command = sandbox.command(&format!("build -g {THREADS} --"));
        assert_eq!(run(command.arg(source).env("TMPDIR", "."), "").stderr, "");
        assert_eq!(output_of(&sandbox.path(name), "1"), "43i32");
    }
}

#[test]
fn the_source_is_not_replaced_under_any_name() {
    let sandbox = with_program();
    symlink("a.fut_soacs", sandbox.path("soft")).unwrap();
    symlink(".", sandbox.path("here")).unwrap();
    fs::hard_link(sandbox.path("a.fut_soacs"), sandbox.path("hard")).unwrap();
    let calls = [
        "a.fut_soacs -o soft",
        "soft -o a.fut_soacs",
        "a.fut_soacs -o hard",
        "soft -o here/soft",
        "- -o hard",
    ];
    for (call, emit) in calls.into_iter().flat_map(|call| ["", "--emit c", "--emit asm"].map(|it| (call, it)))
    {
        let stdin = File::open(sandbox.path("a.fut_soacs")).unwrap();
        let output = sandbox.command(&format!("build {call} {emit}")).stdin(stdin).output().unwrap();
        assert_eq!(output.status.code(), Some(2), "{call} {emit}");
        assert!(String::from_utf8_lossy(&output.stderr).contains("its own source"));
    }
    assert_eq!(["a.fut_soacs", "soft", "hard"].map(|name| sandbox.read(name)), [PROGRAM; 3]);
}

#[test]
fn a_signal_ends_the_compiler_with_its_children_and_leaves_all_as_it_was() {
    for (signal, emit) in [(Signal::INT, ""), (Signal::TERM, ""), (Signal::TERM, "--emit asm")] {
        let (sandbox, compiler) = (with_program(), StalledCompiler::new());
        sandbox.write("old", "an earlier build");
        let mut command = sandbox.command(&format!("build a.fut_soacs -o old {emit}"));
        compiler.serve(&mut command);
        let mut build = command.spawn().unwrap();
        compiler.wait_until_running();
        kill_process(Pid::from_child(&build), signal).unwrap();
        assert_eq!(build.wait().unwrap().signal(), Some(signal.as_raw()));
        compiler.wait_until_gone();
        assert_eq!(sandbox.names_in(""), ["a.fut_soacs", "old"]);
        assert_eq!(sandbox.read("old"), "an earlier build");
    }
}

#[test]
fn a_compiler_without_openmp_is_named_as_the_cause() {
    let sandbox = with_program();
    sandbox.write(
        "plain-cc",
        "case \"$*\" in *-fopenmp*) echo 'unsupported option'; exit 1;; esac\nexec cc \"$@\"",
    );
    let build =
        |variable, value| run(sandbox.command("build a.fut_soacs --threads").env(variable, value), "");
    let outcome = build("CC", "sh plain-cc");
    assert!(outcome.status == 1 && outcome.stderr.contains("threads need OpenMP"), "{outcome:?}");
    assert!(outcome.stderr.contains("unsupported option"));
    let outcome = build("CFLAGS", "-fno-such-flag");
    assert!(outcome.status == 1 && !outcome.stderr.contains("OpenMP"), "{outcome:?}");
}
