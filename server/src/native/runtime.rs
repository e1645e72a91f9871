//! Joins the runtime to a program: as an object to link, or as text.

use std::fs;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::PathBuf;

use anyhow::Result;
use ide::BuildOptions;

use super::compiler::{self, Compiler, PROGRAM_FILE};
use crate::output;

/// The runtime that `root` includes, compiled, from the cache if it is there. Builds that race write the same
/// object, and each puts it in place whole.
pub(super) fn object(compiler: &Compiler<'_>, root: &str) -> Result<PathBuf> {
    let mut hasher = DefaultHasher::new();
    (codegen::RUNTIME, codegen::Library::RUNTIME, root, compiler.identity()).hash(&mut hasher);
    let name = format!("{:016x}.o", hasher.finish());
    // The cache only saves time, so a build goes on without it.
    let cached = output::cache_folder("runtime").ok().map(|folder| folder.join(&name));
    if let Some(cached) = cached.as_ref().filter(|cached| cached.is_file()) {
        return Ok(cached.clone());
    }
    let object = compiler.folder().join(name);
    compiler.compile(&[&compiler.folder().join(root)], &["-c"], &object)?;
    if let Some(cached) = cached {
        _ = output::write(&cached, fs::read(&object)?);
    }
    Ok(object)
}

/// The program with the runtime's header before it and the rest after it. That puts it near the top, and
/// out of reach of the macros in system headers.
pub(super) fn around(program: &str, options: &BuildOptions) -> String {
    let debug = options.line_directives.then(|| "-g".to_owned());
    let flags: Vec<String> = compiler::default_flags(options).into_iter().chain(debug).collect();
    let mut whole = Amalgam {
        text: format!("// Compile with: cc {} {PROGRAM_FILE} -lm\n\n", flags.join(" ")),
        included: Vec::new(),
    };
    whole.append(program);
    whole.text += "\n// The program ends here, and the rest is the runtime.\n";
    if options.line_directives {
        whole.text += "#line 1 \"<runtime>\"\n";
    }
    whole.include(codegen::RUNTIME_ROOT);
    whole.text
}

/// The sources as one text that needs no file of the runtime.
pub(super) fn expanded(sources: &[&str]) -> String {
    let mut whole = Amalgam { text: String::new(), included: Vec::new() };
    sources.iter().for_each(|source| whole.append(source));
    whole.text
}

/// C with each file of the runtime in place of the first `#include` of it.
struct Amalgam {
    text: String,
    included: Vec<&'static str>,
}

impl Amalgam {
    fn append(&mut self, source: &str) {
        for line in source.lines().filter(|&line| line != "#pragma once") {
            match line.strip_prefix("#include \"").and_then(|rest| rest.strip_suffix('"')) {
                Some(name) => self.include(name),
                None => self.text.extend([line, "\n"]),
            }
        }
    }

    fn include(&mut self, name: &str) {
        let file = codegen::RUNTIME.iter().chain(codegen::Library::RUNTIME).find(|file| file.name == name);
        if let Some(file) = file.filter(|file| !self.included.contains(&file.name)) {
            self.included.push(file.name);
            self.append(file.text);
        }
    }
}
