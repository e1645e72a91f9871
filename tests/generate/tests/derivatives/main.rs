//! On generated programs, forward mode, reverse mode and finite differences agree, up to the second order.
//!
//! `FUTHARK_IR_SEEDS=FIRST..END` chooses the programs.

mod curve;

use check::Severity;
use eval::Value;
use futhark_ir_generate::{interpret, sample, seeds, smooth_sample};
use ir::{PrimType, Program, Rep, ValueType};

const STEP: f64 = 1e-6;

#[test]
fn both_modes_agree_with_each_other_and_with_finite_differences() {
    let seeds = seeds(0..40);
    let (all, judged) =
        (seeds.clone().count(), with_large_stack(|| seeds.filter(|&seed| is_judged(seed)).count()));
    println!("{judged} of {all} programs had a slope to compare");
    assert!(judged * 3 >= all, "only {judged} of {all} programs had a slope to compare");
}

/// The derivatives of integers are conventions, but they too must check and run.
#[test]
fn programs_of_all_types_are_differentiated() {
    with_large_stack(|| {
        for seed in seeds(0..20) {
            let sample = sample(seed);
            let program = differentiated(seed, &curve::program(&sample, &sample.inputs[0], |_| true));
            if at(&program, "curve", 0.0).is_some() {
                for entry in ["fcurve", "rcurve", "frcurve", "rrcurve"] {
                    assert!(at(&program, entry, 0.0).is_some(), "seed {seed}: {entry} fails");
                }
            }
        }
    });
}

/// `false` if the program fails, is not smooth, or is constant.
fn is_judged(seed: u64) -> bool {
    let sample = smooth_sample(seed);
    let inputs =
        sample.inputs.iter().max_by_key(|inputs| inputs.iter().map(|it| it.elements.len()).sum::<usize>());
    let program = differentiated(seed, &curve::program(&sample, inputs.unwrap(), PrimType::is_float));
    let compare = |function: &str, derivatives: &[&str]| {
        let (estimate, error) = finite_difference(&program, function)?;
        let slopes: Vec<f64> = derivatives.iter().map(|entry| at(&program, entry, 0.0).unwrap()).collect();
        // A value that was infinite on the way, as in `min(1/0, x)`, has a slope that is no number.
        slopes.iter().all(|slope| slope.is_finite()).then_some(())?;
        for (entry, slope) in derivatives.iter().zip(&slopes) {
            assert!((slope - estimate).abs() <= error, "seed {seed}: {entry} is {slope}, not {estimate}");
            assert!((slope - slopes[0]).abs() <= 1e-4 * error, "seed {seed}: {derivatives:?} are {slopes:?}");
        }
        Some(slopes[0])
    };
    let Some(slope) = compare("curve", &["fcurve", "rcurve"]) else { return false };
    compare("fcurve", &["ffcurve", "frcurve", "rfcurve", "rrcurve"]);
    slope != 0.0
}

/// The slope at 0 and how far off it may be, if it is the same on both sides.
fn finite_difference(program: &Program, entry: &str) -> Option<(f64, f64)> {
    let [left, middle, right] = [-STEP, 0.0, STEP].map(|t| at(program, entry, t).filter(|it| it.abs() < 1e6));
    let (before, after) = ((middle? - left?) / STEP, (right? - middle?) / STEP);
    let error = 1e-4 * (1.0 + after.abs()) + 1e-8 * middle?.abs();
    ((before - after).abs() <= error).then_some(((before + after) / 2.0, error))
}

/// It is printed and read again, and must then have no error.
fn differentiated(seed: u64, program: &Program) -> Program {
    let differentiated = ad::differentiate(program, &|| {}).unwrap();
    assert_eq!(differentiated.refusals, [], "seed {seed}");
    let text = ir::print::program(&differentiated.program).text;
    let read = lower::Lowered::new(&syntax::Parse::new(text.clone()), None).program;
    assert!(read.dialect.releases().contains(program.dialect.release()), "seed {seed}:\n{text}");
    let error = check::check_program(&read, Rep::Soacs).into_iter().find(|it| it.severity == Severity::Error);
    assert_eq!(error, None, "seed {seed}:\n{text}");
    read
}

/// `None` if the run fails.
fn at(program: &Program, entry: &str, t: f64) -> Option<f64> {
    let ty = ValueType { element: PrimType::F64, unsigned: false, rank: 0 };
    let argument = Value { ty, shape: Vec::new(), elements: vec![t.to_bits()] };
    Some(f64::from_bits(interpret(program, entry, &[argument]).ok()?[0].elements[0]))
}

fn with_large_stack<T: Send>(work: impl FnOnce() -> T + Send) -> T {
    std::thread::scope(|scope| {
        std::thread::Builder::new()
            .stack_size(ir::STACK_SIZE)
            .spawn_scoped(scope, work)
            .unwrap()
            .join()
            .unwrap()
    })
}
