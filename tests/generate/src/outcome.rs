//! What the interpreter makes of a generated program, and what may stand in for that.

use std::ops::ControlFlow;

use eval::{Failure, Monitor, Value};
use ir::Program;

pub type Outcome = Result<Vec<Value>, Failure>;

/// Far more than any generated program takes.
const MAX_STEPS: u64 = 200_000_000;

pub fn interpret(program: &Program, entry: &str, inputs: &[Value]) -> Outcome {
    interpret_within(MAX_STEPS, program, entry, inputs)
}

/// The run is cancelled soon after so many steps.
pub fn interpret_within(steps: u64, program: &Program, entry: &str, inputs: &[Value]) -> Outcome {
    struct Limit(u64);
    impl Monitor for Limit {
        fn trace(&mut self, _: &str) {}

        fn poll(&mut self, steps: u64) -> ControlFlow<()> {
            if steps > self.0 { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
        }
    }
    eval::run(program, entry, inputs, &Default::default(), &mut Limit(steps)).result
}

/// Bit for bit, but with all NaNs alike.
pub fn same_values(expected: &[Value], found: &[Value]) -> bool {
    expected.iter().map(canonical).eq(found.iter().map(canonical))
}

pub fn show_values(values: &[Value]) -> String {
    values.iter().map(Value::to_string).collect::<Vec<_>>().join(" ")
}

fn canonical(value: &Value) -> Value {
    let ty = value.ty.element;
    let element = |&bits| if ty.is_float() && ty.widen(bits).is_nan() { u64::MAX } else { bits };
    Value { elements: value.elements.iter().map(element).collect(), ..value.clone() }
}
