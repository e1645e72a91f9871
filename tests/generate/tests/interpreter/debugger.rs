//! A jump to a time finds what single steps find there, a step back undoes a step over, and origins are true.
//!
//! With `FUTHARK_IR_CORPUS`, this runs on real dumps.

use eval::Options;
use eval::debug::{Arrival, Debugger, Motion, Origin};
use eval::value::{Role, read_packed};
use futhark_ir_generate::{CorpusCase, corpus_cases};
use ir::Exp;
use rayon::prelude::*;

use super::*;

const MOST_SINGLE_STEPS: u64 = 20_000;
const SAMPLES: usize = 12;

#[test]
fn the_debugger_goes_anywhere_and_tells_true_origins() {
    let is_dump = |path: &std::path::Path| {
        path.extension().is_some_and(|it| ir::Rep::from_extension(&it.to_string_lossy()).is_some())
    };
    let pool = rayon::ThreadPoolBuilder::new().stack_size(ir::STACK_SIZE).build().unwrap();
    let origins: Vec<usize> = pool.install(|| match corpus_cases(is_dump) {
        Some(cases) => cases.par_iter().filter_map(try_dump).collect(),
        None => seeds(QUICK_SEEDS).into_par_iter().map(try_seed).collect(),
    });
    let (programs, origins) = (origins.len(), origins.into_iter().sum::<usize>());
    println!("{programs} programs, {origins} origins");
    assert!(origins > 5 * programs, "too few origins were checked");
}

fn try_seed(seed: u64) -> usize {
    let sample = sample(seed);
    let inputs = stretched(&sample, &sample.inputs[0], 11);
    check(
        &Interpreter::new(sample.program.clone()),
        &sample.entry,
        &inputs,
        &Options::default(),
        &format!("seed {seed}"),
    )
}

/// Memory is checked in about half of the dumps that have it.
fn try_dump(case: &CorpusCase) -> Option<usize> {
    let program = lower::Lowered::new(&syntax::Parse::new(case.text.clone()), None).program;
    let check_memory = program.dialect.rep().has_memory() && case.text.len().is_multiple_of(2);
    let interpreter = Interpreter::new(ad::differentiate(&program, &|| {}).map_or(program, |it| it.program));
    let params = interpreter.interface(&case.entry).ok()?.inputs;
    let inputs = read_packed(case.input.as_bytes(), &params, Role::Argument, &mut |_| {}).ok()?;
    let options = Options { check_memory, loops_copy: true, ..Options::default() };
    Some(check(&interpreter, &case.entry, &inputs, &options, &case.name))
}

/// Yields how many origins were checked.
fn check(
    interpreter: &Interpreter,
    entry: &str,
    inputs: &[Packed<'_>],
    options: &Options,
    name: &str,
) -> usize {
    let (mut plain_notes, mut notes, mut random) =
        (Notes::default(), Notes::default(), fastrand::Rng::with_seed(1));
    let plain = interpreter.run_with(entry, inputs, &options.clone().into(), &mut plain_notes).result;
    if plain.as_ref().is_err_and(|it| matches!(it.kind, FailureKind::Cancelled | FailureKind::Usage)) {
        return 0;
    }
    let work = |debugger: &mut Debugger<'_>| {
        match (go(debugger, Motion::Continue), &plain) {
            (Arrival::Ended(Ok(found)), Ok(expected)) => {
                let [found, expected] =
                    [&found, expected].map(|it| it.iter().map(Packed::unpack).collect::<Vec<_>>());
                assert!(same_values(&expected, &found), "{name}");
            }
            (Arrival::Failed(found), Err(expected)) => assert_eq!(&found, expected, "{name}"),
            (Arrival::Paused, _) => return None,
            (found, _) => panic!("{name}: {found:?}"),
        }
        let end = (debugger.time() + u64::from(plain.is_err())).min(MOST_SINGLE_STEPS);
        let mut times: Vec<u64> = (0..SAMPLES).map(|_| random.u64(0..end)).collect();
        debugger.go_to(0).unwrap();
        let mut states = std::collections::HashMap::new();
        for time in 0..end {
            assert_eq!(debugger.time(), time, "{name}");
            if times.contains(&time) {
                states.insert(time, state(debugger));
            }
            go(debugger, Motion::StepInto);
        }
        random.shuffle(&mut times);
        let mut origins = 0;
        for time in times {
            debugger.go_to(time).unwrap();
            assert_eq!(state(debugger), states[&time], "{name} at {time}");
            check_step_back(debugger, name);
            origins += check_origins(debugger, time, &mut random, name);
        }
        Some(origins)
    };
    let Some(origins) = interpreter.debug(entry, inputs, options, &mut notes, work).unwrap() else {
        return 0;
    };
    assert_eq!(notes.0, plain_notes.0, "{name}: a replay must not print again");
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

fn check_step_back(debugger: &mut Debugger<'_>, name: &str) {
    let (start, depth) = (debugger.time(), debugger.stack().count());
    if matches!(go(debugger, Motion::StepOver), Arrival::Step) {
        assert!(debugger.stack().count() <= depth, "{name} at {start}");
        if debugger.stack().count() == depth {
            go(debugger, Motion::StepBack);
            assert_eq!(debugger.time(), start, "{name}");
        }
    }
}

/// Asks about an element of each variable in scope, and expects the statement at its origin to make that value.
fn check_origins(debugger: &mut Debugger<'_>, time: u64, random: &mut fastrand::Rng, name: &str) -> usize {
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
            Err(refusal) => panic!("{name}: {subject}: {refusal}"),
        };
        let Origin::Stop { time: made, element } = origin else { continue };
        assert!(made < time, "{name}: {subject} at {time}");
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
        assert_eq!(found, expected, "{name}: {subject} at {time}");
        checked += 1;
    }
    checked
}
