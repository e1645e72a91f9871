//! `futhark-ir build`

use std::path::PathBuf;

use anyhow::Context;
use clap::ValueHint;
use ide::{BuildOptions, Safety};
use same_file::Handle;

use super::input::Input;
use super::{Compilation, Failure, Status, compile, interrupt, print};
use crate::files::is_stdin;
use crate::native::{Program, Quoted};
use crate::output;

#[derive(clap::Args)]
pub(crate) struct Arguments {
    #[command(flatten)]
    compilation: Compilation,
    /// A dump, `-` for standard input, or a `.fut` file with --pipeline
    file: PathBuf,
    /// Where to write it [default: FILE without its extension, or standard output with --emit]
    #[arg(short, long, value_name = "PATH", value_hint = ValueHint::FilePath)]
    output: Option<PathBuf>,
    /// Run large maps, reductions, scans, histograms and kernels on all cores
    #[arg(long)]
    threads: bool,
    /// Guard each index, slice, update and division that has no certificate
    #[arg(long, conflicts_with = "without_asserts")]
    checked: bool,
    /// Drop the asserts
    #[arg(long = "unsafe")]
    without_asserts: bool,
    /// Let a debugger stop on lines of FILE, at some cost in speed
    #[arg(short = 'g')]
    debug: bool,
    /// Give code to read instead of an executable
    #[arg(long, value_enum, value_name = "CODE")]
    emit: Option<Emit>,
}

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
enum Emit {
    /// One C file, which includes the runtime
    C,
    /// Assembly, with the lines of FILE as comments
    Asm,
}

pub(super) fn run(arguments: Arguments) -> Result<Status, Failure> {
    match arguments.emit {
        Some(emit) => emit_code(&arguments, emit),
        None => link(&arguments),
    }?;
    Ok(Status::Success)
}

fn link(arguments: &Arguments) -> Result<(), Failure> {
    let output = arguments.executable().map_err(Failure::of_call)?;
    let (_, program) = arguments.translate()?;
    interrupt::deferring(|is_cancelled| program.link(&output, is_cancelled)).map_err(Failure::of_work)
}

fn emit_code(arguments: &Arguments, emit: Emit) -> Result<(), Failure> {
    let output = arguments.given_output().map_err(Failure::of_call)?.filter(|path| path.as_os_str() != "-");
    let (input, program) = arguments.translate()?;
    let unwritten = interrupt::deferring(|is_cancelled| {
        let code = match emit {
            Emit::C => program.whole_c(),
            Emit::Asm => program
                .assembly(is_cancelled)?
                .render(&Quoted::new(&input.name, input.snapshot.text(input.file))),
        };
        match output {
            Some(path) => output::write(&path, code).map(|()| String::new()),
            None => Ok(code),
        }
    });
    // A pipe may block for ever, so signals must not wait for it.
    print(std::io::stdout(), unwritten.map_err(Failure::of_work)?)
}

impl Arguments {
    fn translate(&self) -> Result<(&'static Input, Program), Failure> {
        let input = compile::read(&self.file, &self.compilation)?;
        let program = Program::new(&input.snapshot, input.file, self.options(input));
        let program = program.map_err(|error| compile::failure(input, error))?;
        compile::warn(input, &program.warnings);
        Ok((input, program))
    }

    fn options(&self, input: &Input) -> BuildOptions {
        // A debugger has to find the file from any folder.
        let absolute = std::path::absolute(&input.name).ok().filter(|_| self.debug && !is_stdin(&self.file));
        BuildOptions {
            passes: self.compilation.passes().to_vec(),
            threads: self.threads,
            safety: match (self.checked, self.without_asserts) {
                (true, _) => Safety::Checked,
                (_, true) => Safety::Unsafe,
                _ => Safety::Asserts,
            },
            path: absolute.map_or_else(|| input.name.clone(), |path| path.display().to_string()),
            line_directives: self.debug || self.emit == Some(Emit::Asm),
        }
    }

    fn executable(&self) -> anyhow::Result<PathBuf> {
        match self.given_output()? {
            None if !is_stdin(&self.file) => {
                output::executable_beside(&self.file).context("name the executable with -o")
            }
            given => given.context("a program from standard input needs -o"),
        }
    }

    fn given_output(&self) -> anyhow::Result<Option<PathBuf>> {
        let Some(path) = &self.output else { return Ok(None) };
        let source = if is_stdin(&self.file) { Handle::stdin().ok() } else { output::identity(&self.file) };
        output::ensure_apart(path, source)?;
        Ok(Some(path.clone()))
    }
}
