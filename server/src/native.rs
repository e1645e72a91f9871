//! Turns generated C into an executable, a server or assembly, with the system's C compiler.

mod assembly;
mod compiler;
mod library;
mod runtime;

use std::fs;
use std::path::Path;

use anyhow::{Context, Result};
use ide::{BuildOptions, CompileError, File, LoopLine, LoopPass, Snapshot};

pub(crate) use self::assembly::{Assembly, Quoted};
use self::compiler::Compiler;
pub(crate) use self::library::Library;
use crate::output::Staging;
use crate::process::IsCancelled;

/// The C for a file, with the options that the C compiler has to follow too.
pub(crate) struct Program {
    c: String,
    /// Empty without line directives, which every listing needs.
    loops: Vec<Vec<LoopLine>>,
    options: BuildOptions,
    /// About the parts that could not be built, and fail when they run.
    pub(crate) warnings: Vec<String>,
}

/// A debugger should find each variable, and each statement once.
pub(crate) fn default_passes(is_for_debugger: bool) -> Vec<LoopPass> {
    if is_for_debugger { Vec::new() } else { LoopPass::usual() }
}

impl Program {
    pub(crate) fn new(
        snapshot: &Snapshot,
        file: File,
        options: BuildOptions,
        passes: &[LoopPass],
    ) -> Result<Program, CompileError> {
        let native = snapshot.native(file, &options, passes)?;
        let loops = if options.line_directives { native.loops() } else { Vec::new() };
        Ok(Program { c: native.c, loops, options, warnings: native.warnings })
    }

    pub(crate) fn loops(&self) -> Assembly {
        Assembly::of_loops(&self.loops)
    }

    /// One file that holds the runtime too.
    pub(crate) fn whole_c(&self) -> String {
        runtime::around(&self.c, &self.options)
    }

    /// Replaces `output` in one step, so a build that fails or is cancelled leaves it as it was.
    pub(crate) fn link(&self, output: &Path, is_cancelled: IsCancelled<'_>) -> Result<()> {
        let staging = Staging::new(output)?;
        let compiler = Compiler::new(&self.options, is_cancelled)?;
        let runtime = runtime::object(&compiler, codegen::RUNTIME_ROOT)?;
        link(&compiler, &self.c, &runtime, &self.options, &[], staging)
    }

    /// It is compiled for speed, even with the line directives that let it name lines of the IR.
    pub(crate) fn assembly(&self, is_cancelled: IsCancelled<'_>) -> Result<Assembly> {
        let for_speed = BuildOptions { line_directives: false, ..self.options.clone() };
        let compiler = Compiler::new(&for_speed, is_cancelled)?;
        let source = compiler.write(compiler::PROGRAM_FILE, &self.c)?;
        let output = source.with_extension("s");
        // With link-time optimisation in CFLAGS, there would be no instructions yet.
        compiler.compile(&[&source], &["-S", "-g1", "-fno-lto"], &output)?;
        let text = fs::read(output).context("cannot read the assembly")?;
        let folder = compiler.folder().file_name().unwrap_or_default().to_string_lossy();
        Ok(Assembly::parse(&String::from_utf8_lossy(&text), &folder))
    }
}

fn link(
    compiler: &Compiler<'_>,
    c: &str,
    runtime: &Path,
    options: &BuildOptions,
    libraries: &[&str],
    staging: Staging,
) -> Result<()> {
    let source = compiler.write(compiler::PROGRAM_FILE, c)?;
    let flags: &[&str] = if options.line_directives { &["-g", "-lm"] } else { &["-lm"] };
    compiler.compile(&[&source, runtime], &[flags, libraries].concat(), &staging.path())?;
    staging.finish_executable()
}
