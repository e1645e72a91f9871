//! Compares what the interpreter makes of a program before and after optimisation.

use std::ops::ControlFlow;

use futhark_ir_simplify::Pass;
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
    let printed = ir::print::program(&optimiser(passes, text).program(&|| {})).text;
    let (source, output) = (checked(text).0, checked(&printed).0);
    let before = results(&source);
    assert!(before.iter().any(Option::is_some), "it never succeeds:\n{text}");
    assert_eq!(before, results(&output), "{printed}");
    output
}

fn results(program: &Program) -> Vec<Option<Vec<u64>>> {
    let types = eval::interface(program, "main").unwrap().inputs;
    let result = |n: i64| {
        let input = eval::value::read(n.to_string().as_bytes(), &types, eval::value::Role::Argument).unwrap();
        let values = eval::run(program, "main", &input, &Default::default(), &mut Quiet).result.ok()?;
        Some(values.iter().flat_map(|value| value.elements.iter().copied()).collect())
    };
    (0..8).map(result).collect()
}

struct Quiet;

impl eval::Monitor for Quiet {
    fn trace(&mut self, _: &str) {}

    fn poll(&mut self, _: u64) -> ControlFlow<()> {
        ControlFlow::Continue(())
    }
}
