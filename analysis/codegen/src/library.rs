//! Futhark's C API and its server protocol, as layers around the C of a program.
//!
//! The runtime has one implementation of each operation on values. What is generated is a table of the program's types
//! (`tables`), a short C function for each name of the API (`functions`), and the `manifest` that lists those.

mod functions;
mod manifest;
mod names;
mod tables;
mod types;

use ir::{Program, Release};

use self::functions::Functions;
use self::types::Api;
use crate::{Error, Options, SourceFile};

macro_rules! files_in {
    ($($folder:literal: [$($name:literal),*]),*) => {
        &[$($(SourceFile { name: $name, text: include_str!(concat!("../runtime/", $folder, "/", $name)) }),*),*]
    };
}

/// The C for a program and its API. It includes files of [`Library::RUNTIME`] and of [`crate::RUNTIME`].
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Library {
    /// It needs no other file.
    pub header: String,
    /// In JSON.
    pub manifest: String,
    /// The program with the description of its types. Linked with [`Library::SERVER_ROOT`], it is a server.
    pub program: String,
    /// After [`Library::program`], in the same file, this makes a library.
    pub functions: String,
    /// About types whose definitions are at odds with their parts.
    pub warnings: Vec<String>,
}

impl Library {
    /// These belong in one folder with [`crate::RUNTIME`].
    pub const RUNTIME: &[SourceFile] = files_in! {
        "server": ["server.c", "server.h", "commands.c", "dialogue.c", "variables.c"],
        "library": [
            "library.c", "library.h", "context.h", "frames.h", "tables.h", "admission.c", "api.c", "arrays.c", "calls.c",
            "context.c", "frames.c", "heap.c", "objects.c", "sharing.c", "stored.c"
        ]
    };

    /// The one file to compile for the runtime of a server. It includes the others.
    pub const SERVER_ROOT: &str = Library::RUNTIME[0].name;

    /// `c` is what was generated for this program with these options. The API is that of the compiler's `release`.
    pub fn new(program: &Program, c: &str, options: &Options, release: Release) -> Result<Library, Error> {
        let api = Api::new(program, release)?;
        let functions = Functions::new(&api);
        let backend = if options.threads { "multicore" } else { "c" };
        let end_of_lines = if options.lines.is_some() { "#line 1 \"<library>\"\n" } else { "" };
        Ok(Library {
            header: header(&functions, backend),
            manifest: manifest::text(&api, &functions, backend),
            program: format!(
                "#include \"frames.h\"\n{c}\n{end_of_lines}#include \"tables.h\"\n\n{}",
                tables::text(&api)
            ),
            functions: format!("#include \"library.c\"\n#include \"api.c\"\n\n{}", functions.definitions()),
            warnings: api.warnings,
        })
    }
}

fn header(functions: &Functions, backend: &str) -> String {
    let contexts = include_str!("../runtime/library/context.h");
    format!(
        "{contexts}\n// The types and entry points of this program.\n\n#define FUTHARK_BACKEND_{backend}\n\n\
         #ifdef __cplusplus\nextern \"C\" {{\n#endif\n\n{}\n#ifdef __cplusplus\n}}\n#endif\n",
        functions.declarations()
    )
}
