//! The subcommands, their arguments and their exit statuses.

mod blame;
mod build;
mod check;
mod compile;
mod completions;
mod diff;
mod explain;
mod fmt;
mod from_source;
mod graph;
mod input;
mod inquiry;
mod interrupt;
mod profile;
mod reduce;
mod report;
mod run;
mod run_settings;
mod status_line;
mod streams;
mod terminal;
mod test;

use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Duration;

use clap::ValueHint;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use ide::{Pass, Release, Rep};

use self::from_source::FromSource;
use self::report::Format;
use self::streams::{print, print_to_stderr};

/// Checks, optimises, runs and builds the textual core IR of the Futhark compiler
#[derive(clap::Parser)]
#[command(name = "futhark-ir", version)]
pub(crate) enum Command {
    /// Run the language server on standard input and output
    Lsp {
        /// Changes nothing; some editors pass it
        #[arg(long)]
        stdio: bool,
    },
    /// Run the debug adapter on standard input and output
    Dap,
    /// Report errors and warnings
    Check {
        #[arg(long, value_enum, default_value = "human")]
        format: Format,
        #[command(flatten)]
        reading: Reading,
        /// Judge as this release of the compiler does [default: the one that the file's forms point to]
        #[arg(long, value_name = "VERSION", value_parser = release_parser(), hide_possible_values = true)]
        futhark_version: Option<Release>,
        /// Dumps, folders of dumps, or `-` for standard input
        #[arg(required = true, value_name = "PATH")]
        paths: Vec<PathBuf>,
    },
    /// Rewrite dumps in the compiler's layout, keeping comments
    Fmt {
        /// Change nothing, and name the files that would change
        #[arg(long)]
        check: bool,
        /// Dumps, folders of dumps, or `-` to format standard input to standard output
        #[arg(required = true, value_name = "PATH")]
        paths: Vec<PathBuf>,
    },
    /// Print the optimised program
    Opt {
        #[command(flatten)]
        compilation: Compilation,
        /// A dump, `-` for standard input, or a `.fut` file with --pipeline
        #[arg(required_unless_present = "list_passes")]
        file: Option<PathBuf>,
        /// Convert the result for this release of the compiler
        #[arg(long, value_name = "VERSION", value_parser = release_parser(), hide_possible_values = true, conflicts_with = "explain")]
        futhark_version: Option<Release>,
        /// Print what became of each binding and why, and the passes that changed something
        #[arg(long)]
        explain: bool,
        /// Leave out the bindings that are computed as before
        #[arg(long, requires = "explain")]
        hide_kept: bool,
        /// Print the name of each pass and what it does
        #[arg(long, exclusive = true)]
        list_passes: bool,
    },
    /// Interpret an entry point, with arguments from standard input
    Run(run::Arguments),
    /// Run an entry point, and count its kernels, work, bytes and strides
    Profile(profile::Arguments),
    /// Run the test blocks in the comments of dumps, or of Futhark source
    Test(test::Arguments),
    /// Build a native executable
    Build(build::Arguments),
    /// Print how arrays flow between the SOACs or kernels of a function, for Graphviz
    Graph(graph::Arguments),
    /// Show how two dumps differ, apart from tags and provenance
    Diff {
        /// A dump, or `-` for standard input
        old: PathBuf,
        /// The dump to compare it with
        new: PathBuf,
    },
    /// Find the pass of the Futhark compiler that breaks a program
    Blame(blame::Arguments),
    /// Shrink a dump while a command finds it interesting
    Reduce(reduce::Arguments),
    /// Print the script that lets a shell complete these commands
    Completions { shell: clap_complete::Shell },
}

#[derive(Clone, Copy, Default, clap::Args)]
pub(crate) struct Reading {
    /// The representation [default: from the extension, or else from the constructs in the file]
    #[arg(long, value_parser = rep_parser())]
    rep: Option<Rep>,
    #[arg(skip)]
    release: Option<Release>,
}

#[derive(clap::Args)]
pub(crate) struct Compilation {
    #[arg(long, value_name = "LIST", value_hint = ValueHint::Other)]
    #[arg(value_parser = parse_passes, help = passes_help())]
    passes: Option<Passes>,
    #[command(flatten)]
    reading: Reading,
    #[command(flatten)]
    from_source: FromSource,
}

#[derive(Clone)]
struct Passes {
    /// Whether [`DIFFERENTIATION`] runs before the others.
    differentiates: bool,
    of_optimiser: Vec<Pass>,
}

/// The pass that is not the optimiser's. `build` always runs it, and `opt` only if it is named.
const DIFFERENTIATION: &str = "ad";

/// From best to worst.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Status {
    Success = 0,
    /// The program has an error, or the work failed.
    Failure = 1,
    /// The call is wrong, or a file cannot be read.
    WrongCall = 2,
}

pub(crate) struct Failure {
    status: Status,
    cause: anyhow::Error,
}

impl Command {
    pub(crate) fn run(self) -> Status {
        #[cfg(unix)]
        interrupt::survive_file_size_limit();
        if !matches!(self, Command::Lsp { .. } | Command::Dap) {
            interrupt::report_signals_as_status();
        }
        let result = match self {
            Command::Lsp { stdio: _ } => match crate::lsp::serve() {
                Ok(crate::lsp::Ending::AfterShutdown) => Ok(Status::Success),
                Ok(crate::lsp::Ending::Abrupt) => Ok(Status::Failure),
                Err(error) => Err(Failure::of_work(error)),
            },
            Command::Dap => crate::dap::serve().map(|()| Status::Success).map_err(Failure::of_work),
            Command::Check { format, reading, futhark_version, paths } => {
                check::run(&paths, Reading { release: futhark_version, ..reading }, format)
            }
            Command::Fmt { check, paths } => {
                Ok(fmt::run(&paths, if check { fmt::Mode::Check } else { fmt::Mode::Rewrite }))
            }
            Command::Opt { file: None, .. } => explain::list_passes(),
            Command::Opt { compilation, file: Some(file), explain: true, hide_kept, .. } => {
                explain::explain(&file, &compilation, hide_kept.then_some(ide::FactKind::Kept).as_slice())
            }
            Command::Opt { compilation, file: Some(file), futhark_version, .. } => {
                compile::opt(&file, &compilation, futhark_version)
            }
            Command::Run(arguments) => run::run(arguments),
            Command::Profile(arguments) => profile::run(arguments),
            Command::Test(arguments) => test::run(arguments),
            Command::Build(arguments) => build::run(arguments),
            Command::Graph(arguments) => graph::run(arguments),
            Command::Diff { old, new } => diff::run(&old, &new),
            Command::Blame(arguments) => blame::run(arguments),
            Command::Reduce(arguments) => reduce::run(arguments),
            Command::Completions { shell } => completions::run(shell),
        };
        result.unwrap_or_else(Failure::report)
    }
}

impl Compilation {
    fn passes(&self) -> &[Pass] {
        self.passes.as_ref().map_or(Pass::ALL, |passes| &passes.of_optimiser)
    }

    fn differentiates(&self) -> bool {
        self.passes.as_ref().is_some_and(|passes| passes.differentiates)
    }
}

impl Failure {
    pub(crate) fn of_work(cause: impl Into<anyhow::Error>) -> Failure {
        Failure { status: Status::Failure, cause: cause.into() }
    }

    fn of_call(cause: impl Into<anyhow::Error>) -> Failure {
        Failure { status: Status::WrongCall, cause: cause.into() }
    }

    pub(crate) fn report(self) -> Status {
        print_to_stderr(&format!("error: {:#}\n", self.cause));
        self.status
    }
}

impl From<Status> for ExitCode {
    fn from(status: Status) -> ExitCode {
        ExitCode::from(status as u8)
    }
}

fn rep_parser() -> impl TypedValueParser<Value = Rep> {
    PossibleValuesParser::new(Rep::ALL.map(Rep::name)).try_map(|name| Rep::from_name(&name).ok_or("unknown"))
}

fn release_parser() -> impl TypedValueParser<Value = Release> {
    PossibleValuesParser::new(Release::ALL.iter().map(|release| release.name()))
        .try_map(|name| name.parse::<Release>())
}

fn parse_seconds(text: &str) -> Result<Duration, &'static str> {
    let time = text.parse().ok().and_then(|seconds| Duration::try_from_secs_f32(seconds).ok());
    time.filter(|time| (1..1 << 40).contains(&time.as_millis()))
        .ok_or("it must be a positive number of seconds")
}

fn parse_passes(list: &str) -> Result<Passes, String> {
    if list == "none" {
        return Ok(Passes { differentiates: false, of_optimiser: Vec::new() });
    }
    let pass = |name: &str| {
        Pass::from_name(name).ok_or_else(|| {
            format!("`{name}` is not a pass; the passes are {DIFFERENTIATION},{}", pass_names())
        })
    };
    let (own, others): (Vec<&str>, Vec<&str>) = list.split(',').partition(|&name| name == DIFFERENTIATION);
    Ok(Passes {
        differentiates: !own.is_empty(),
        of_optimiser: others.into_iter().map(pass).collect::<Result<_, _>>()?,
    })
}

fn passes_help() -> String {
    format!(
        "The passes to run, with commas between them, or `none`; `{DIFFERENTIATION}` differentiates first [default: {}]",
        pass_names()
    )
}

fn pass_names() -> String {
    Pass::ALL.iter().map(|pass| pass.name()).collect::<Vec<&str>>().join(",")
}
