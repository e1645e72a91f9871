//! `futhark-ir build`

use std::path::{Path, PathBuf};

use anyhow::{Context, ensure};
use ide::{BuildOptions, Safety};

use super::{Compilation, Failure, Status, compile, input, print};
use crate::{executable, native};

#[derive(clap::Args)]
pub(crate) struct Arguments {
    #[command(flatten)]
    compilation: Compilation,
    /// A dump, or `-` for standard input
    file: PathBuf,
    /// Where to write it [default: FILE without its extension]
    #[arg(short, long, value_name = "EXE")]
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
    /// Let a debugger or profiler show lines of FILE
    #[arg(short = 'g')]
    debug: bool,
    /// Print code instead of writing an executable
    #[arg(long, value_enum)]
    emit: Option<Emit>,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Emit {
    C,
}

pub(super) fn run(arguments: Arguments) -> Result<Status, Failure> {
    let output = output_path(&arguments.file, arguments.output.clone()).map_err(Failure::of_call)?;
    let input = compile::read(&arguments.file, &arguments.compilation)?;
    let options = BuildOptions {
        passes: arguments.compilation.passes().to_vec(),
        threads: arguments.threads,
        safety: arguments.safety(),
        path: input.name.clone(),
        line_directives: arguments.debug,
    };
    let c_source =
        input.snapshot.c_source(input.file, &options).map_err(|error| compile::failure(input, error))?;
    if let Some(Emit::C) = arguments.emit {
        print(std::io::stdout(), c_source)?;
        return Ok(Status::Success);
    }
    let flags = [arguments.threads.then_some("-fopenmp"), arguments.debug.then_some("-g")];
    let flags: Vec<&str> = flags.into_iter().flatten().collect();
    native::compile(&c_source, &flags, &output, &|| false).map_err(Failure::of_work)?;
    Ok(Status::Success)
}

impl Arguments {
    fn safety(&self) -> Safety {
        match (self.checked, self.without_asserts) {
            (true, _) => Safety::Checked,
            (_, true) => Safety::Unsafe,
            _ => Safety::Asserts,
        }
    }
}

fn output_path(source: &Path, given: Option<PathBuf>) -> anyhow::Result<PathBuf> {
    if input::is_stdin(source) {
        return given.context("a program from standard input needs -o");
    }
    let Some(output) = given else {
        return executable::beside(source).context("name the executable with -o");
    };
    let is_source = matches!((source.canonicalize(), output.canonicalize()), (Ok(a), Ok(b)) if a == b);
    ensure!(!is_source, "the executable would replace its own source, {}", source.display());
    Ok(output)
}
