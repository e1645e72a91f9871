//! The system's C compiler, started without a shell.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use anyhow::{Context, Result, ensure};
use ide::BuildOptions;
use tempfile::TempDir;

use crate::process::{IsCancelled, Tool};

pub(super) const PROGRAM_FILE: &str = "program.c";

const FOR_SPEED: &str = "-O3";
/// With more, cc keeps several versions of a loop, and a breakpoint may be in one that does not run.
const FOR_DEBUGGER: &str = "-Og";
/// A fused multiply-add would change results, so this comes last.
const EXACT_FLOATS: &str = "-ffp-contract=off";
/// Clang stops at 256 nested braces, and one level of the IR may take several.
const CLANG_NESTING: &str = "-fbracket-depth=100000";
/// These passes take a quarter of GCC's time, and gain our loops nothing.
const GCC_SHORTCUTS: [&str; 13] = [
    "-pipe",
    "-fira-region=one",
    "-fno-schedule-insns2",
    "-fno-gcse-after-reload",
    "-fno-gcse",
    "-fno-expensive-optimizations",
    "-fno-rerun-cse-after-loop",
    "-fno-cse-follow-jumps",
    "-fno-crossjumping",
    "-fno-thread-jumps",
    "-fno-split-paths",
    "-fno-version-loops-for-strides",
    "-fno-tree-partial-pre",
];
const OPENMP: &str = "-fopenmp";
const OPENMP_PROBE: &str = "#ifdef _OPENMP\n#include <omp.h>\n#else\n#define omp_get_max_threads() 1\n#endif\n\
                            int main(void) { return omp_get_max_threads(); }\n";

pub(super) struct Compiler<'a> {
    program: String,
    flags: Vec<String>,
    version: String,
    /// Holds the runtime's sources, and all that the compiler writes on its way.
    folder: TempDir,
    is_cancelled: IsCancelled<'a>,
}

/// What a build passes when `CFLAGS` is empty.
pub(super) fn default_flags(options: &BuildOptions) -> Vec<String> {
    flags(options, Vec::new())
}

impl<'a> Compiler<'a> {
    pub(super) fn new(options: &BuildOptions, is_cancelled: IsCancelled<'a>) -> Result<Compiler<'a>> {
        let mut command = words_of("CC")?.into_iter();
        let program = command.next().unwrap_or_else(|| "cc".to_owned());
        let mut flags_of_cc: Vec<String> = command.collect();
        let first_flag = flags_of_cc.len();
        flags_of_cc.extend(flags(options, words_of("CFLAGS")?));
        let folder = TempDir::with_prefix("futhark-ir-").context("cannot create a temporary folder")?;
        let mut compiler =
            Compiler { program, flags: flags_of_cc, version: String::new(), folder, is_cancelled };
        for file in codegen::RUNTIME {
            compiler.write(file.name, file.text)?;
        }
        let version = compiler.run(&compiler.flags, &["--version".as_ref()]);
        compiler.version = version.map_err(|error| compiler.with_cause(error))?;
        if compiler.version.contains("clang version") {
            compiler.flags.push(CLANG_NESTING.to_owned());
        } else if compiler.version.contains("Free Software Foundation") {
            compiler.flags.splice(first_flag..first_flag, GCC_SHORTCUTS.map(String::from));
        }
        Ok(compiler)
    }

    pub(super) fn folder(&self) -> &Path {
        self.folder.path()
    }

    /// Adds a file to [`Compiler::folder`].
    pub(super) fn write(&self, name: &str, text: &str) -> Result<PathBuf> {
        let path = self.folder().join(name);
        fs::write(&path, text).with_context(|| format!("cannot write {}", path.display()))?;
        Ok(path)
    }

    /// Differs between two compilers that may make different code of one source.
    pub(super) fn identity(&self) -> impl std::hash::Hash {
        (&self.program, &self.flags, &self.version)
    }

    /// The paths must be absolute, or one might be taken for an option or a response file.
    pub(super) fn compile(&self, inputs: &[&Path], further_flags: &[&str], output: &Path) -> Result<()> {
        let args = inputs.iter().map(OsStr::new).chain(further_flags.iter().map(OsStr::new));
        let args: Vec<&OsStr> = args.chain(["-o".as_ref(), output.as_os_str()]).collect();
        self.run(&self.flags, &args).map(drop).map_err(|error| self.with_cause(error))
    }

    /// A compiler without OpenMP complains of a flag, a header or a library, which few would trace to threads.
    fn with_cause(&self, error: anyhow::Error) -> anyhow::Error {
        let sequential: Vec<String> = self.flags.iter().filter(|&flag| flag != OPENMP).cloned().collect();
        let lacks_openmp =
            sequential != self.flags && !self.builds_probe(&self.flags) && self.builds_probe(&sequential);
        if !lacks_openmp {
            return error;
        }
        error.context(format!(
            "threads need OpenMP, which `{}` lacks: install libgomp or libomp, or set CC to another compiler",
            self.program
        ))
    }

    fn builds_probe(&self, flags: &[String]) -> bool {
        let Ok(source) = self.write("probe.c", OPENMP_PROBE) else { return false };
        let output = source.with_extension("");
        self.run(flags, &[source.as_ref(), "-o".as_ref(), output.as_ref()]).is_ok()
    }

    /// Gives what the compiler printed.
    fn run(&self, flags: &[String], args: &[&OsStr]) -> Result<String> {
        let mut command = Command::new(&self.program);
        // A compiler that is killed cannot remove its temporary files.
        command.args(flags).args(args).env("TMPDIR", self.folder());
        let title = &format!("the C compiler `{}`", self.program);
        let output = Tool { title, advice: "install gcc or clang, or set CC" }.run(
            &mut command,
            b"",
            self.is_cancelled,
        )?;
        let printed = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).trim_end().to_owned();
        ensure!(output.status.success(), "{title} failed ({}):\n{printed}", output.status);
        Ok(printed)
    }
}

/// The chosen flags come after the defaults, and so override them.
fn flags(options: &BuildOptions, chosen: Vec<String>) -> Vec<String> {
    let level = if options.line_directives { FOR_DEBUGGER } else { FOR_SPEED };
    let defaults = [level, "-fno-math-errno"].into_iter().chain(options.threads.then_some(OPENMP));
    defaults.map(String::from).chain(chosen).chain([EXACT_FLOATS.to_owned()]).collect()
}

/// Splits an environment variable as a shell would, without running one.
fn words_of(variable: &str) -> Result<Vec<String>> {
    let text = env::var_os(variable).unwrap_or_default();
    shlex::split(&text.to_string_lossy()).with_context(|| format!("{variable} has an unclosed quote"))
}
