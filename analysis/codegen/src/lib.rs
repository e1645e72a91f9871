//! Spells the loop IR as C, which includes `runtime.h` and is linked with the rest of [`RUNTIME`].

mod c;
mod deprecated;
mod lanes;
mod library;
mod prim;
mod print;

use ir::{OwnerId, Program, Text};
pub use loops::Error;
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
    "lanes.h",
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
    let Generated { c, unbuilt } = generate_partly(program, options)?;
    unbuilt.into_iter().next().map_or(Ok(c), |(_, error)| Err(error))
}

/// As [`generate`], but it fails for what an entry point holds only if no other can be built either.
pub fn generate_partly(program: &Program, options: &Options) -> Result<Generated, Error> {
    let mut program = loops::lower(program, options.threads)?;
    loops::optimise(&mut program, &loops::Pass::usual());
    let unbuilt = program.unbuilt().map(|(name, error)| (name.clone(), error.clone())).collect();
    Ok(Generated { c: print(&program, options.lines.as_ref()), unbuilt })
}

/// The program must have been through [`loops::optimise`], if only without passes.
pub fn print(program: &loops::Program, lines: Option<&Lines>) -> String {
    print::program(program, lines)
}
