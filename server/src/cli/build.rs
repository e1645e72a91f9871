//! `futhark-ir build`

use std::path::PathBuf;

use anyhow::{Context, ensure};
use clap::ValueHint;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use ide::{BuildOptions, LoopPass, Release, Safety};
use same_file::Handle;

use super::input::Input;
use super::{Compilation, Failure, Reading, Status, compile, interrupt, print, release_parser};
use crate::files::is_stdin;
use crate::native::{self, Library, Program, Quoted};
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
    /// Call no vector maths functions, whose last bits differ from those of the scalar ones
    #[arg(long)]
    exact_maths: bool,
    /// The passes on loops to run, with commas between them, or none if no list follows [default: all but all-lanes, or none with -g]
    #[arg(long, value_name = "PASSES", value_delimiter = ',', num_args = 0..=1, require_equals = true, value_parser = loop_pass_parser())]
    loop_passes: Option<Vec<LoopPass>>,
    /// Let a debugger stop on lines of FILE, at some cost in speed
    #[arg(short = 'g')]
    debug: bool,
    /// Give code to read instead of an executable
    #[arg(long, value_enum, value_name = "CODE")]
    emit: Option<Emit>,
    /// Write PATH.h, PATH.c and the manifest PATH.json, with Futhark's C API
    #[arg(long, group = "api", conflicts_with = "emit")]
    library: bool,
    /// Build an executable that speaks Futhark's server protocol
    #[arg(long, group = "api", conflicts_with = "emit")]
    server: bool,
    /// Give the API of this release of the compiler [default: the one that the file's forms point to]
    #[arg(long, value_name = "VERSION", value_parser = release_parser(), hide_possible_values = true, requires = "api")]
    futhark_version: Option<Release>,
}

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
enum Emit {
    /// One C file, which includes the runtime
    C,
    /// The loops that the C is printed from, with the lines of FILE as comments
    Loops,
    /// Assembly, with the lines of FILE as comments
    Asm,
}

fn loop_pass_parser() -> impl TypedValueParser<Value = LoopPass> {
    let by_name =
        |name: String| LoopPass::ALL.iter().copied().find(|pass| pass.name() == name).expect("it is listed");
    PossibleValuesParser::new(LoopPass::ALL.iter().map(|pass| pass.name())).map(by_name)
}

pub(super) fn run(arguments: Arguments) -> Result<Status, Failure> {
    match arguments.emit {
        Some(emit) => emit_code(&arguments, emit),
        None if arguments.library => write_library(&arguments),
        None if arguments.server => link_server(&arguments),
        None => link(&arguments),
    }?;
    Ok(Status::Success)
}

fn link(arguments: &Arguments) -> Result<(), Failure> {
    let output = arguments.executable().map_err(Failure::of_call)?;
    let (_, program) = arguments.translate()?;
    interrupt::deferring(|is_cancelled| program.link(&output, is_cancelled)).map_err(Failure::of_work)
}

fn link_server(arguments: &Arguments) -> Result<(), Failure> {
    let output = arguments.executable().map_err(Failure::of_call)?;
    let library = arguments.translate_with_api()?;
    interrupt::deferring(|is_cancelled| library.link_server(&output, is_cancelled)).map_err(Failure::of_work)
}

fn write_library(arguments: &Arguments) -> Result<(), Failure> {
    let paths = arguments.library_files().map_err(Failure::of_call)?;
    let library = arguments.translate_with_api()?;
    interrupt::deferring(|_| library.write(&paths)).map_err(Failure::of_work)
}

fn emit_code(arguments: &Arguments, emit: Emit) -> Result<(), Failure> {
    let output = arguments.given_output().map_err(Failure::of_call)?.filter(|path| path.as_os_str() != "-");
    let (input, program) = arguments.translate()?;
    let unwritten = interrupt::deferring(|is_cancelled| {
        let quoted = Quoted::new(&input.name, input.snapshot.text(input.file));
        let code = match emit {
            Emit::C => program.whole_c(),
            Emit::Loops => program.loops().render(&quoted),
            Emit::Asm => program.assembly(is_cancelled)?.render(&quoted),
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
        let program = Program::new(&input.snapshot, input.file, self.options(input), &self.loop_passes());
        let program = program.map_err(|error| compile::failure(input, error))?;
        compile::warn(input, &program.warnings);
        Ok((input, program))
    }

    fn translate_with_api(&self) -> Result<Library, Failure> {
        let reading = Reading { release: self.futhark_version, ..self.compilation.reading };
        let input = compile::read_dump(&self.compilation.from_source.dump_of(&self.file)?, reading)?;
        let library = Library::new(&input.snapshot, input.file, self.options(input), &self.loop_passes());
        let library = library.map_err(|error| compile::failure(input, error))?;
        compile::warn(input, &library.warnings);
        Ok(library)
    }

    fn loop_passes(&self) -> Vec<LoopPass> {
        let mut passes = self.loop_passes.clone().unwrap_or_else(|| native::default_passes(self.debug));
        passes.retain(|&pass| !(self.exact_maths && pass == LoopPass::Maths));
        passes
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
            line_directives: self.debug || self.emit.is_some_and(|emit| emit != Emit::C),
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

    fn library_files(&self) -> anyhow::Result<[PathBuf; 3]> {
        ensure!(self.output.is_some() || !is_stdin(&self.file), "a program from standard input needs -o");
        let base = self.output.clone().unwrap_or_else(|| self.file.with_extension(""));
        let is_folder =
            base.file_name().is_none() || base.to_string_lossy().ends_with(std::path::is_separator);
        ensure!(
            !is_folder && !is_stdin(&base),
            "a library is three files, so -o needs their path without an extension"
        );
        let paths = Library::paths(&base);
        for path in &paths {
            output::ensure_apart(path, self.source())?;
            if self.output.is_none() {
                Library::ensure_replaceable(path).context("name the library with -o")?;
            }
        }
        Ok(paths)
    }

    fn given_output(&self) -> anyhow::Result<Option<PathBuf>> {
        let Some(path) = &self.output else { return Ok(None) };
        output::ensure_apart(path, self.source())?;
        Ok(Some(path.clone()))
    }

    fn source(&self) -> Option<Handle> {
        if is_stdin(&self.file) { Handle::stdin().ok() } else { output::identity(&self.file) }
    }
}
