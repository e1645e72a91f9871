//! A program on its way to native code: as loops, as C, and with the C API around that.

use db::{Db, File};
use ir::Release;
pub use loops::Pass as LoopPass;

use crate::compile::{self, BuildOptions, CompileError};
use crate::derivatives::WithWarnings;

/// A line of the loop IR.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct LoopLine {
    pub text: String,
    /// The line of the file that it comes from, counted from 1.
    pub origin: Option<u32>,
}

pub struct Native {
    pub c: String,
    /// About each entry point or derivative that cannot be built, and so fails when it runs.
    pub warnings: Vec<String>,
    program: ir::Program,
    loops: loops::Program,
    options: codegen::Options,
    release: Release,
}

impl Native {
    pub fn new(
        db: &dyn Db,
        file: File,
        options: &BuildOptions,
        passes: &[LoopPass],
    ) -> Result<Native, CompileError> {
        let WithWarnings { value: program, mut warnings } = compile::for_building(db, file, options)?;
        let mut loops = loops::lower(&program, options.threads)?;
        loops::optimise(&mut loops, passes);
        let warning =
            |(entry, error)| format!("the entry point \"{entry}\" fails when it is called: {error}");
        warnings.extend(loops.unbuilt().map(warning));
        let lines = || codegen::Lines { path: options.path.clone(), of: compile::lines(db, file) };
        let options =
            codegen::Options { threads: options.threads, lines: options.line_directives.then(lines) };
        let c = codegen::print(&loops, options.lines.as_ref());
        Ok(Native { c, warnings, program, loops, options, release: db::dialect(db, file).release() })
    }

    /// The lines of each function. They have origins if the options ask for line directives.
    pub fn loops(&self) -> Vec<Vec<LoopLine>> {
        let locate = |line: loops::Line| {
            let origin =
                self.options.lines.as_ref().zip(line.origin).and_then(|(lines, it)| lines.of.get(&it));
            LoopLine { text: line.text, origin: origin.copied() }
        };
        loops::listing(&self.loops).into_iter().map(|lines| lines.into_iter().map(locate).collect()).collect()
    }

    /// With Futhark's C API, as the file's release has that.
    pub fn library(&self) -> Result<codegen::Library, CompileError> {
        Ok(codegen::Library::new(&self.program, &self.c, &self.options, self.release)?)
    }
}
