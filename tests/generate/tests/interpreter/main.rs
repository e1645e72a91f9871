//! The interpreter's short cuts change nothing, and neither does the order in which it runs a lawful program.
//!
//! `FUTHARK_IR_SEEDS=FIRST..END` chooses the programs.

mod debugger;

use std::ops::{ControlFlow, Range};

use eval::value::Packed;
use eval::{FailureKind, Interpreter, Monitor, OrderDependent, Outcome, Recording, Settings, Shuffle, Value};
use futhark_ir_generate::{Sample, same_values, seeds};

const QUICK_SEEDS: Range<u64> = 0..100;
const MAX_STEPS: u64 = 2_000_000;

#[derive(Default)]
struct Notes(Vec<String>);

impl Monitor for Notes {
    fn trace(&mut self, line: &str) {
        self.0.push(line.to_owned());
    }

    fn poll(&mut self, steps: u64) -> ControlFlow<()> {
        if steps > MAX_STEPS { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    }

    fn order_dependent(&mut self, operation: &OrderDependent) {
        panic!("{}", operation.message);
    }
}

#[test]
fn strips_and_shuffles_give_what_one_statement_at_a_time_does() {
    let thread = std::thread::Builder::new().stack_size(ir::STACK_SIZE);
    let compared = thread.spawn(|| seeds(QUICK_SEEDS).map(try_seed).sum::<usize>()).unwrap().join().unwrap();
    assert!(compared > seeds(QUICK_SEEDS).count(), "too few runs have results to compare");
}

/// Only statements that are read from text can be told apart.
fn sample(seed: u64) -> Sample {
    let sample = futhark_ir_generate::sample(seed);
    let parse = syntax::Parse::new(ir::print::program(&sample.program).text);
    Sample { program: lower::Lowered::new(&parse, None).program, ..sample }
}

/// Yields how many runs gave results.
fn try_seed(seed: u64) -> usize {
    let sample = sample(seed);
    let interpreter = Interpreter::new(sample.program.clone());
    let mut compared = 0;
    for (inputs, factor) in sample.inputs.iter().zip([5, 11, 47]) {
        let inputs = stretched(&sample, inputs, factor);
        let run = |change: &dyn Fn(&mut Settings)| {
            let (mut settings, mut notes) = (Settings::default(), Notes::default());
            change(&mut settings);
            let Outcome { result, recording } =
                interpreter.run_with(&sample.entry, &inputs, &settings, &mut notes);
            (result.map(|values| values.iter().map(Packed::unpack).collect::<Vec<_>>()), notes.0, recording)
        };
        let (expected, traces, recording) = run(&|it| (it.stops, it.options.record) = (true, true));
        let (plain, recorded) = (run(&|_| {}), run(&|it| it.options.record = true));
        let results = [&expected, &plain.0, &recorded.0];
        if results.iter().any(|it| it.as_ref().is_err_and(|failure| failure.kind == FailureKind::Cancelled)) {
            continue;
        }
        assert_eq!((&plain.1, &recorded.1), (&traces, &traces), "seed {seed}");
        let Ok(values) = &expected else {
            assert_eq!((&plain.0, &recorded.0), (&expected, &expected), "seed {seed}");
            continue;
        };
        let shuffled =
            [Shuffle::Run(seed), Shuffle::Compare(seed)].map(|how| run(&|it| it.shuffle = Some(how)).0);
        for found in [plain.0, recorded.0].into_iter().chain(shuffled) {
            match found {
                Ok(found) => assert!(same_values(values, &found), "seed {seed}"),
                Err(failure) => assert_eq!(failure.kind, FailureKind::Cancelled, "seed {seed}: {failure:?}"),
            }
        }
        let [expected, found] = [recording, recorded.2].map(Option::unwrap);
        ir::for_each_statement(&sample.program, |stm| {
            assert_eq!(expected.runs(stm.id), found.runs(stm.id), "seed {seed}");
        });
        check_profile(&sample, &interpreter, &inputs, &expected, seed);
        compared += 1;
    }
    compared
}

fn check_profile(
    sample: &Sample,
    interpreter: &Interpreter,
    inputs: &[Packed<'_>],
    one_by_one: &Recording,
    seed: u64,
) {
    let counts = match interpreter.profile(
        &sample.entry,
        inputs,
        &Default::default(),
        ir::Rep::Soacs,
        &mut Notes::default(),
    ) {
        Ok(counts) => counts,
        Err(failure) => return assert_eq!(failure.kind, FailureKind::Cancelled, "seed {seed}: {failure:?}"),
    };
    ir::for_each_statement(&sample.program, |stm| {
        assert_eq!(
            counts.statements.get(&stm.id).map_or(0, |it| it.runs),
            one_by_one.runs(stm.id),
            "seed {seed}"
        );
    });
    assert_eq!(counts.statements.values().map(|it| it.own_work).sum::<u64>(), counts.work, "seed {seed}");
    assert!(counts.depth <= counts.work, "seed {seed}");
}

/// The generator's inputs are too short for strips.
fn stretched(sample: &Sample, inputs: &[Value], factor: usize) -> Vec<Packed<'static>> {
    let (_, function) =
        sample.program.entry_points().find(|(entry, _)| *entry.name == *sample.entry).unwrap();
    let interface = eval::interface(&sample.program, &sample.entry).unwrap();
    let stretch = |(value, input): (&Value, &ir::InterfaceValue)| {
        let sizes = function.signature.params[input.index].ty.shape().iter().zip(&value.shape);
        let shape: Vec<usize> =
            sizes.map(|(size, &n)| if size.as_var().is_some() { n * factor } else { n }).collect();
        let elements = value.elements.iter().copied().cycle().take(shape.iter().product()).collect();
        Packed::from(&Value { ty: value.ty, shape, elements })
    };
    inputs.iter().zip(&interface.inputs).map(stretch).collect()
}
