//! Says why a program is not optimised or built.

use anyhow::anyhow;
use ide::{CompileError, ConversionError};

use ide::graph::GraphError;
use ide::line_index::{LineIndex, Unit};

pub(crate) fn explain(error: CompileError, text: &str) -> anyhow::Error {
    match &error {
        CompileError::HasErrors(first) | CompileError::Meaningless(first) => {
            let line = LineIndex::new(text).position(text, first.range.start().into(), Unit::Utf8).line + 1;
            anyhow!("{error}; on line {line}: {}", first.message)
        }
        CompileError::Codegen(_) => error.into(),
    }
}

pub(crate) fn of_conversion(error: ConversionError, text: &str) -> anyhow::Error {
    if let ConversionError::Compile(error) = error { explain(error, text) } else { error.into() }
}

pub(crate) fn of_graph(error: GraphError, text: &str) -> anyhow::Error {
    if let GraphError::Compile(error) = error { explain(error, text) } else { error.into() }
}
