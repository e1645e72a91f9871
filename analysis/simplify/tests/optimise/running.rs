//! Compares what the interpreter makes of a program before and after optimisation.

use std::ops::ControlFlow;

use eval::{Failure, Value};
use futhark_ir_simplify::{Optimiser, Pass};
use ir::Program;

use crate::{checked, optimiser};

/// An entry point of one `i64`, `n_1`, that gives one.
pub(crate) fn entry(body: &str) -> String {
    format!("entry(\"main\", {{n: i64}}, i64) main (n_1 : i64) : {{i64}} = {{\n{body}\n}}\n")
}

/// The output of the passes, once it is seen to be well typed and to give the same for small inputs.
pub(crate) fn preserved(passes: &[Pass], text: &str) -> Program {
    for stage in optimiser(passes, text).stages(&|| {}) {
        checked(&ir::print::program(&stage.program).text);
    }
    same_results(&checked(text).0, &optimiser(passes, text), &["0", "1", "2", "3", "4", "5", "6", "7"])
}

/// The output of the optimiser, once it is seen to be well typed and to give the same as the source.
pub(crate) fn same_results(source: &Program, optimiser: &Optimiser, inputs: &[&str]) -> Program {
    let printed = ir::print::program(&optimiser.program(&|| {})).text;
    let output = checked(&printed).0;
    let results = |program| inputs.iter().map(|input| run(program, input).ok()).collect::<Vec<_>>();
    let before = results(source);
    assert!(before.iter().any(Option::is_some), "it never succeeds:\n{}", ir::print::program(source).text);
    assert_eq!(before, results(&output), "{printed}");
    output
}

/// Runs the entry point `main` on values in the text format.
pub(crate) fn run(program: &Program, input: &str) -> Result<Vec<Value>, Failure> {
    let types = eval::interface(program, "main").unwrap().inputs;
    let arguments = eval::value::read(input.as_bytes(), &types, eval::value::Role::Argument).unwrap();
    eval::run(program, "main", &arguments, &Default::default(), &mut Quiet).result
}

struct Quiet;

impl eval::Monitor for Quiet {
    fn trace(&mut self, _: &str) {}

    fn poll(&mut self, _: u64) -> ControlFlow<()> {
        ControlFlow::Continue(())
    }
}
