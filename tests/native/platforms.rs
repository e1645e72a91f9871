//! Other systems and processors, as far as cross compilers and emulators reach.
//!
//! The tests that are ignored need the tools that `.ci/run` installs.

use std::fs;
use std::path::Path;
use std::process::{Command, Stdio};

use crate::values::{awkward_floats, identity};
use crate::{Executable, SHARE_EVERYTHING, Source, build_command, programs_folder, run, text};

const SUM: &str = r#"entry("main", {n: i64}, f64) entry_main (n_1 : i64) : {f64} = {
  let {total_2 : f64} = loop {sum_3 : f64} = {0.0f64} for i_4:i64 < n_1 do {
    let {x_5 : f64} = sitofp i64 i_4 to f64
    let {y_6 : f64} = fmul64(x_5, 0.123f64)
    let {next_7 : f64} = fadd64(sum_3, y_6)
    in {next_7}
  }
  in {total_2}
}"#;

#[cfg(unix)]
#[test]
fn debugging_data_beside_the_executable_moves_with_it() {
    let (source, folder) = (Source::new("fut_seq", SUM), tempfile::tempdir().unwrap());
    let linker = r#"cc "$@" || exit; for output; do :; done
        case " $* " in *" -g "*) mkdir -p "$output.dSYM/DWARF" && touch "$output.dSYM/DWARF/${output##*/}" ;; esac"#;
    fs::write(folder.path().join("cc"), linker).unwrap();
    for _ in 0..2 {
        let mut build = build_command(source.path(), &folder.path().join("sum"));
        assert!(
            build
                .arg("-g")
                .env("CC", format!("sh '{}/cc'", folder.path().display()))
                .status()
                .unwrap()
                .success()
        );
        assert!(folder.path().join("sum.dSYM/DWARF/sum").is_file());
    }
}

#[test]
#[ignore = "needs clang"]
fn assembly_keeps_its_blocks_in_every_object_format() {
    let source = Source::new("fut_seq", SUM);
    for target in ["arm64-apple-macos", "x86_64-apple-macos", "x86_64-w64-mingw32", "aarch64-linux-gnu"] {
        let mut build = build_command(source.path(), "-".as_ref());
        let output = run(build.arg("--emit=asm").env("CC", format!("clang --target={target}")), "");
        let assembly = text(&output.stdout);
        assert!(output.status.success(), "{target}: {}", text(&output.stderr));
        let function = assembly.split("\n\n").find(|symbol| symbol.contains("fadd64")).expect(&assembly);
        assert!(
            function.contains("sitofp") && function.contains("LBB") && function.contains("\tret"),
            "{target}:\n{assembly}"
        );
        for noise in ["Ltmp", "Lfunc_", "Lloh", ".loh", ".seh_", ".scl", "debug"] {
            assert!(!assembly.contains(noise), "{target} has {noise}:\n{assembly}");
        }
    }
}

#[test]
#[ignore = "needs MinGW and Wine"]
fn executables_run_on_windows() {
    let prefix = Path::new(env!("CARGO_TARGET_TMPDIR")).join("wine");
    let wine = |program: &str| {
        let mut wine = Command::new(program);
        wine.env("WINEPREFIX", &prefix).env("WINEDEBUG", "-all").env("LC_ALL", "C.UTF-8");
        wine
    };
    // Otherwise each run would start Wine's services, and wait for them to let go of its output.
    fs::create_dir_all(&prefix).unwrap();
    for (program, flag) in [("wineserver", "-p30"), ("wineboot", "-i")] {
        wine(program).arg(flag).stdout(Stdio::null()).stderr(Stdio::null()).status().unwrap();
    }
    agrees_with_this_machine("x86_64-w64-mingw32-gcc", || wine("wine"));
}

#[test]
#[ignore = "needs a cross compiler and qemu"]
fn executables_run_on_arm() {
    agrees_with_this_machine("aarch64-linux-gnu-gcc", || Command::new("qemu-aarch64"));
}

#[allow(deprecated, reason = "only the released form of a case shows its text")]
fn agrees_with_this_machine(compiler: &str, emulator: impl Fn() -> Command) {
    let compare = |path: &Path, flags: &[&str], runs: &[(Vec<&str>, Vec<u8>)]| {
        let foreign =
            Executable::try_build_in(path, flags, &[("CC", compiler), ("CFLAGS", "-O1 -static")]).unwrap();
        let own = Executable::build_with(path, flags, "-O1");
        for (args, input) in runs {
            let found = run(emulator().arg(foreign.path()).args(args).env("OMP_NUM_THREADS", "3"), input);
            let expected = own.run(args, input);
            let context = format!("{} {args:?}: {}", path.display(), text(&found.stderr));
            assert_eq!(found.status.code(), expected.status.code(), "{context}");
            for (found, expected) in text(&found.stdout).split(' ').zip(text(&expected.stdout).split(' ')) {
                assert_eq!(found, expected, "{context}");
            }
            assert!(
                found.stdout == expected.stdout && text(&found.stderr).ends_with(&text(&expected.stderr)),
                "{context}"
            );
        }
    };

    let types = ["[]f16", "[]f32", "[]f64"];
    let values = Source::new(
        "fut_soacs",
        &types.iter().enumerate().map(|(number, ty)| identity(number, ty)).collect::<String>(),
    );
    // The binary values hold line ends, and the byte that ends a text file on Windows.
    let runs = types.map(|ty| [vec!["-e", ty], vec!["-e", ty, "-b"]].map(|args| (args, awkward_floats(ty))));
    compare(values.path(), &[], &runs.concat());

    for path in fs::read_dir(programs_folder()).unwrap().map(|entry| entry.unwrap().path()) {
        let blocks = ide::case_blocks(&fs::read_to_string(&path).unwrap());
        let cases: Vec<ide::TestCase> =
            blocks.into_iter().flat_map(|block| ide::TestBlock::from(block).cases).collect();
        let runs = cases.iter().map(|case| {
            ([&["-e", &*case.entry], &SHARE_EVERYTHING[..]].concat(), case.input.clone().into_bytes())
        });
        compare(&path, &["--threads"], &runs.collect::<Vec<_>>());
    }
}
