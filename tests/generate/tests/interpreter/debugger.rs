//! A jump to a time finds what single steps find there, a step back undoes a step over, and origins are true.

use eval::debug::{Arrival, Debugger, Motion, Origin};
use ir::Exp;

use super::*;

const MOST_SINGLE_STEPS: u64 = 20_000;
const SAMPLES: usize = 12;

#[test]
fn the_debugger_goes_anywhere_and_tells_true_origins() {
    let thread = std::thread::Builder::new().stack_size(ir::STACK_SIZE);
    let origins = thread.spawn(|| seeds(QUICK_SEEDS).map(try_seed).sum::<usize>()).unwrap().join().unwrap();
    assert!(origins > 10 * seeds(QUICK_SEEDS).count(), "only {origins} origins were checked");
}

/// Yields how many origins were checked.
fn try_seed(seed: u64) -> usize {
    let (sample, mut random) = (sample(seed), fastrand::Rng::with_seed(seed));
    let interpreter = Interpreter::new(sample.program.clone());
    let inputs = stretched(&sample, &sample.inputs[0], 11);
    let (mut plain_notes, mut notes) = (Notes::default(), Notes::default());
    let plain = interpreter.run_with(&sample.entry, &inputs, &Settings::default(), &mut plain_notes).result;
    if plain.as_ref().is_err_and(|it| matches!(it.kind, FailureKind::Cancelled | FailureKind::Usage)) {
        return 0;
    }
    let work = |debugger: &mut Debugger<'_>| {
        match (go(debugger, Motion::Continue), &plain) {
            (Arrival::Ended(Ok(found)), Ok(expected)) => {
                let [found, expected] =
                    [&found, expected].map(|it| it.iter().map(Packed::unpack).collect::<Vec<_>>());
                assert!(same_values(&expected, &found), "seed {seed}");
            }
            (Arrival::Failed(found), Err(expected)) => assert_eq!(&found, expected, "seed {seed}"),
            (Arrival::Paused, _) => return None,
            (found, _) => panic!("seed {seed}: {found:?}"),
        }
        let end = (debugger.time() + u64::from(plain.is_err())).min(MOST_SINGLE_STEPS);
        let mut times: Vec<u64> = (0..SAMPLES).map(|_| random.u64(0..end)).collect();
        debugger.go_to(0).unwrap();
        let mut states = std::collections::HashMap::new();
        for time in 0..end {
            assert_eq!(debugger.time(), time, "seed {seed}");
            if times.contains(&time) {
                states.insert(time, state(debugger));
            }
            go(debugger, Motion::StepInto);
        }
        random.shuffle(&mut times);
        let mut origins = 0;
        for time in times {
            debugger.go_to(time).unwrap();
            assert_eq!(state(debugger), states[&time], "seed {seed} at {time}");
            check_step_back(debugger, seed);
            origins += check_origins(debugger, time, &mut random, seed);
        }
        Some(origins)
    };
    let Some(origins) =
        interpreter.debug(&sample.entry, &inputs, &Default::default(), &mut notes, work).unwrap()
    else {
        return 0;
    };
    assert_eq!(notes.0, plain_notes.0, "seed {seed}: a replay must not print again");
    origins
}

fn go(debugger: &mut Debugger<'_>, motion: Motion) -> Arrival {
    debugger.go(motion, &mut |_, _| {})
}

fn state(debugger: &Debugger<'_>) -> String {
    let frames =
        debugger.stack().enumerate().map(|(number, frame)| (frame, debugger.variables(number).unwrap()));
    format!("{:?}", frames.collect::<Vec<_>>())
}

fn check_step_back(debugger: &mut Debugger<'_>, seed: u64) {
    let (start, depth) = (debugger.time(), debugger.stack().count());
    if matches!(go(debugger, Motion::StepOver), Arrival::Step) {
        assert!(debugger.stack().count() <= depth, "seed {seed} at {start}");
        if debugger.stack().count() == depth {
            go(debugger, Motion::StepBack);
            assert_eq!(debugger.time(), start, "seed {seed}");
        }
    }
}

/// Asks about an element of each variable in scope, and expects the statement at its origin to make that value.
fn check_origins(debugger: &mut Debugger<'_>, time: u64, random: &mut fastrand::Rng, seed: u64) -> usize {
    debugger.go_to(time).unwrap();
    let variables = debugger.variables(0).unwrap().into_iter().take(8);
    let subjects: Vec<String> = variables
        .filter_map(|variable| {
            let shape = variable.value?.preview.shape;
            let indices =
                shape.iter().map(|&size| (size > 0).then(|| format!("[{}]", random.usize(0..size))));
            Some(variable.name.to_string() + &indices.collect::<Option<String>>()?)
        })
        .collect();
    let value = |debugger: &Debugger<'_>, text: &str| debugger.evaluate(0, text).unwrap().preview.first;
    let mut checked = 0;
    for subject in subjects {
        debugger.go_to(time).unwrap();
        let expected = value(debugger, &subject);
        let origin = match debugger.origin(0, &subject) {
            Ok(origin) => origin,
            Err(refusal) if refusal.to_string().contains("cancelled") => continue,
            Err(refusal) => panic!("seed {seed}: {subject}: {refusal}"),
        };
        let Origin::Stop { time: made, element } = origin else { continue };
        assert!(made < time, "seed {seed}: {subject} at {time}");
        debugger.go_to(made).unwrap();
        let stm = debugger.stops()[debugger.stack().next().unwrap().stop].statement();
        let found = match stm.map(|stm| &stm.exp) {
            _ if expected == [None] => continue,
            Some(Exp::Index(..) | Exp::FlatIndex(..)) => {
                value(debugger, &debugger.operands(0, element).unwrap()[0])
            }
            Some(Exp::Update { value: ir::Operand::Var(_), .. }) => {
                value(debugger, &debugger.operands(0, element).unwrap()[0])
            }
            Some(Exp::Un(..) | Exp::Bin(..) | Exp::Conv(..)) => {
                go(debugger, Motion::StepOver);
                value(debugger, &stm.unwrap().pattern[0].name.to_string())
            }
            _ => continue,
        };
        assert_eq!(found, expected, "seed {seed}: {subject} at {time}");
        checked += 1;
    }
    checked
}
