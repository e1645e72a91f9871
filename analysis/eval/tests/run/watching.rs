//! Stops at statements, and counts of them.

use std::ops::ControlFlow;

use expect_test::expect;
use futhark_ir_eval::{FailureKind, Monitor, Paused, Settings};
use ir::{Name, Tag};

use crate::{FILL, Patience, run_with};

const FACTORIAL: &str = r#"entry("main", {n: i32}, i32) fact (n_1 : i32) : {i32} = {
    let {small_2 : bool} = slt32(n_1, 2i32)
    let {r_3 : i32} = if small_2 then {1i32} else {
      let {m_4 : i32} = sub32(n_1, 1i32)
      let {x_5 : i32} = apply fact(m_4) : {i32}
      let {y_6 : i32} = mul32(n_1, x_5)
      in {y_6} } : {i32}
    in {r_3} }"#;

/// Notes `n_1` in each frame at each stop, until it has had enough.
struct Watcher(usize, Vec<String>);

impl Monitor for Watcher {
    fn trace(&mut self, _: &str) {}

    fn poll(&mut self, _: u64) -> ControlFlow<()> {
        ControlFlow::Continue(())
    }

    fn stop(&mut self, run: &Paused<'_>) -> ControlFlow<()> {
        let n = Name::new("n", Tag(1));
        let values = [run.variable(n)].into_iter().chain(run.frames().map(|frame| frame.variable(n)));
        self.1.push(
            values.map(|value| value.unwrap().first[0].unwrap().to_string()).collect::<Vec<_>>().join("<"),
        );
        if self.1.len() < self.0 { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
    }
}

#[test]
fn a_stopped_run_shows_the_variables_of_each_call() {
    let (mut settings, mut watcher) = (Settings::default(), Watcher(11, Vec::new()));
    settings.stops = true;
    let outcome = run_with(FACTORIAL, "3", &settings, &mut watcher).1;
    assert_eq!(outcome.result.unwrap_err().kind, FailureKind::Cancelled);
    expect![
        "3i32 3i32 3i32 3i32 2i32<3i32 2i32<3i32 2i32<3i32 2i32<3i32 1i32<2i32<3i32 1i32<2i32<3i32 2i32<3i32"
    ]
    .assert_eq(&watcher.1.join(" "));
}

#[test]
fn statements_can_be_counted_without_their_values() {
    let mut settings = Settings::default();
    settings.count = true;
    let (lowered, outcome) = run_with(FILL, "100", &settings, &mut Patience(u64::MAX, Vec::new()));
    let (recording, mut counts) = (outcome.recording.unwrap(), Vec::new());
    ir::for_each_statement(&lowered.program, |stm| {
        assert_eq!(recording.observation(stm.id.at(stm.pattern[0].name.part)), None);
        counts.push(recording.runs(stm.id));
    });
    assert_eq!(counts, [1, 1, 100, 1, 1, 0, 1]);
}
