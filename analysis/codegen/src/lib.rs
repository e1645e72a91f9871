//! From the core IR to C, for all seven representations.
//!
//! An array is a view that exists at compile time (`view`), so most operations on its shape emit
//! nothing. `emit` walks the program once and writes C that includes `runtime.h` and is linked with the
//! rest of [`RUNTIME`]. Memory annotations are ignored: a program is built by its values.

mod c;
mod deprecated;
mod emit;
mod expansion;
mod in_place;
mod index;
mod library;
mod prim;
mod reachable;
mod references;
mod statement_kinds;
mod stencil;
mod tuning;
mod view;
mod work;

use ir::{HeaderMismatch, OwnerId, Program, Symbol, Text};
use rustc_hash::FxHashMap;

#[allow(deprecated)]
pub use crate::deprecated::limit_inlining;
pub use crate::library::Library;

/// Choices about the code to generate.
#[derive(Clone, Debug, Default)]
pub struct Options {
    /// Whether to share large loops among the cores. The C then needs OpenMP.
    pub threads: bool,
    /// If given, `#line` directives make a debugger show the IR and not the C.
    pub lines: Option<Lines>,
}

/// Where the statements and functions are in the IR file.
#[derive(Clone, Debug)]
pub struct Lines {
    pub path: String,
    /// Lines count from 1.
    pub of: FxHashMap<OwnerId, u32>,
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    #[error("the program has no entry point, so there is nothing to run")]
    NoEntryPoint,
    #[error("the header of the entry point \"{entry}\" does not fit its function: {mismatch}")]
    Header { entry: Text, mismatch: HeaderMismatch },
    #[error("`{keyword}` cannot be built, since it was not differentiated")]
    Derivative { keyword: &'static str },
    #[error("`{function}` cannot be built, since it is recursive and takes an accumulator")]
    RecursiveAccumulator { function: Symbol },
    #[error(
        "the program cannot be built, since it nests more than {} deep, counting the dimensions of arrays and \
         kernels, and the calls that take an accumulator",
        expansion::DEEPEST
    )]
    TooDeep,
    #[error(
        "the program cannot be built, since copying the functions and operators of its accumulators to each \
         use would add more than {} statements",
        expansion::MOST_COPIED
    )]
    TooManyCopies,
}

#[derive(Clone, Copy, Debug, Hash)]
pub struct SourceFile {
    pub name: &'static str,
    pub text: &'static str,
}

macro_rules! runtime_files {
    ($($name:literal),*) => {
        &[$(SourceFile { name: $name, text: include_str!(concat!("../runtime/", $name)) }),*]
    };
}

/// The files of the runtime. They belong in one folder, which generated code has on its include path.
pub const RUNTIME: &[SourceFile] = runtime_files![
    "runtime.c",
    "runtime.h",
    "blocks.h",
    "platform.h",
    "values.h",
    "half.c",
    "main.c",
    "memory.c",
    "params.c",
    "read.c",
    "threads.c",
    "write.c"
];

/// The one file of [`RUNTIME`] to compile. It includes the others.
pub const RUNTIME_ROOT: &str = RUNTIME[0].name;

/// The C for a program of which some entry points may be left out.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Generated {
    pub c: String,
    /// These fail with their error when they are called.
    pub unbuilt: Vec<(Text, Error)>,
}

/// The C for a well-typed program. This recurses, and needs a stack of [`ir::STACK_SIZE`].
pub fn generate(program: &Program, options: &Options) -> Result<String, Error> {
    let entries = entries(program)?;
    Ok(emit::program(program, &reachable::functions(program, &entries)?, &entries, options))
}

/// As [`generate`], but it fails for what an entry point holds only if no other can be built either.
pub fn generate_partly(program: &Program, options: &Options) -> Result<Generated, Error> {
    let mut entries = entries(program)?;
    let functions = reachable::functions(program, &entries).or_else(|error| {
        for entry in &mut entries {
            entry.obstacle = reachable::functions(program, std::slice::from_ref(entry)).err();
        }
        let has_hope = entries.iter().any(|entry| entry.obstacle.is_none());
        if has_hope { reachable::functions(program, &entries) } else { Err(error) }
    })?;
    let c = emit::program(program, &functions, &entries, options);
    let unbuilt =
        entries.into_iter().filter_map(|entry| Some((entry.name.into(), entry.obstacle?))).collect();
    Ok(Generated { c, unbuilt })
}

fn entries(program: &Program) -> Result<Vec<emit::Entry<'_>>, Error> {
    let mut entries = Vec::new();
    for (entry, function) in program.entry_points() {
        let interface = entry
            .interface(function, program)
            .map_err(|mismatch| Error::Header { entry: entry.name.clone(), mismatch })?;
        entries.push(emit::Entry { name: &entry.name, function, interface, obstacle: None });
    }
    if entries.is_empty() { Err(Error::NoEntryPoint) } else { Ok(entries) }
}
