//! Differentiates small programs, checks the output, and runs it.

mod limits;
mod rules;
mod scalars;

use std::ops::ControlFlow;

use check::Severity;
use eval::{Failure, Value};
use futhark_ir_ad::differentiate;
use ir::{Program, Rep};

fn checked(text: &str) -> Program {
    let parse = syntax::Parse::new(text.to_owned());
    assert!(parse.errors().is_empty(), "{:?} in\n{text}", parse.errors());
    let program = lower::Lowered::new(&parse, None).program;
    let error =
        check::check_program(&program, Rep::Soacs).into_iter().find(|it| it.severity == Severity::Error);
    assert_eq!(error, None, "{text}");
    program
}

/// The output, once it is seen to be well typed.
fn differentiated(text: &str) -> Program {
    let output = differentiate(&checked(text), &|| {}).unwrap();
    checked(&ir::print::program(&output.program).text);
    output.program
}

/// The entry points `forward` and `reverse` give the gradient of a body that makes an `f64` of `xs_2 : [n_1]f64`. Its tags
/// are below 100.
fn gradients(functions: &str, body: &str) -> Program {
    let header = |name: &str| {
        format!(
            r#"entry("{name}", {{xs: []f64}}, []f64) {name} (n_1 : i64, at_100 : [n_1]f64) : {{*[n_1]f64}}"#
        )
    };
    let lambda = format!(r"\ {{xs_2 : [n_1]f64}} : {{f64}} -> {body}");
    differentiated(&format!(
        "{functions}
        {} = {{
          let {{zeros_101 : [n_1][n_1]f64}} = replicate([n_1][n_1], 0.0f64)
          let {{seeds_102 : [n_1][n_1]f64}} = loop {{so_far_103 : *[n_1][n_1]f64}} = {{zeros_101}} for i_104 : i64 < n_1 do {{
            let {{next_105 : [n_1][n_1]f64}} = so_far_103 with [i_104, i_104] = 1.0f64
            in {{next_105}} }}
          let {{y_106 : f64, gradient_107 : [n_1]f64}} = jvp([n_1], {{at_100}}, {{seeds_102}}, {lambda})
          in {{gradient_107}} }}
        {} = {{
          let {{y_106 : f64, gradient_107 : [n_1]f64}} = vjp(, {{at_100}}, {{1.0f64}}, {lambda})
          in {{gradient_107}} }}",
        header("forward"),
        header("reverse"),
    ))
}

/// Runs an entry point on values in the text format, and is cancelled soon after so many steps.
fn run_within(steps: u64, program: &Program, entry: &str, input: &str) -> Result<Vec<Value>, Failure> {
    struct Limit(u64);
    impl eval::Monitor for Limit {
        fn trace(&mut self, _: &str) {}

        fn poll(&mut self, steps: u64) -> ControlFlow<()> {
            if steps > self.0 { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
        }
    }
    let types = eval::interface(program, entry).unwrap().inputs;
    let arguments = eval::value::read(input.as_bytes(), &types, eval::value::Role::Argument).unwrap();
    eval::run(program, entry, &arguments, &Default::default(), &mut Limit(steps)).result
}

fn run(program: &Program, entry: &str, input: &str) -> Result<Vec<Value>, Failure> {
    run_within(u64::MAX, program, entry, input)
}

/// The elements of all the results.
fn floats(program: &Program, entry: &str, input: &str) -> Vec<f64> {
    let results = run(program, entry, input).unwrap();
    results.iter().flat_map(|value| value.elements.iter().map(|&bits| value.ty.element.widen(bits))).collect()
}
