//! Small inputs and tuning parameters that are likely to show a fault. They are the same every time.

use eval::Value;
use ir::{Function, Interface, Operand, PrimType, TagMap, TuningParam};

use crate::trial::Params;

/// The sizes of an input's dimensions, in turn. Few are multiples of a tile or a block.
const SIZES: &[&[usize]] = &[
    &[3],
    &[2, 3, 5],
    &[5, 2, 3],
    &[1],
    &[7, 5, 2],
    &[4],
    &[17, 6, 3],
    &[6, 19, 2],
    &[0, 2],
    &[2, 0],
    &[33, 2],
];

/// With 0, a version for much parallelism would run on none, which no executable lets it.
pub(crate) const LOW: i64 = 1;
const HUGE: i64 = 1 << 40;
const MOST_SINGLE_THRESHOLDS: usize = 8;
const MOST_ELEMENTS: usize = 1 << 16;

pub(crate) fn inputs(function: &Function, interface: &Interface) -> Vec<Vec<Value>> {
    let rounds = if interface.inputs.is_empty() { 1 } else { SIZES.len() };
    (0..rounds).filter_map(|round| input(function, interface, round)).collect()
}

fn input(function: &Function, interface: &Interface, round: usize) -> Option<Vec<Value>> {
    let params = || interface.inputs.iter().map(|input| (input, &function.signature.params[input.index]));
    let (mut sizes, mut next_size) = (TagMap::default(), SIZES[round].iter().cycle());
    for name in params().flat_map(|(_, param)| param.ty.shape()).filter_map(|size| size.as_var()) {
        sizes.entry(name.tag).or_insert_with(|| next_size.next().copied().unwrap_or(0));
    }
    // Integers are often indices, or sizes.
    let bound = sizes.values().copied().min().unwrap_or(SIZES[round][0]).max(2) as i64;
    let mut random = fastrand::Rng::with_seed(round as u64);
    let values = params().map(|(input, param)| {
        let size = |size: &Operand| match size.as_var() {
            Some(name) => sizes.get(&name.tag).copied(),
            None => size.as_int()?.try_into().ok(),
        };
        let shape: Vec<usize> = param.ty.shape().iter().map(size).collect::<Option<_>>()?;
        let count = shape
            .iter()
            .try_fold(1usize, |count, &size| count.checked_mul(size))
            .filter(|&it| it <= MOST_ELEMENTS)?;
        let is_signed = round % 3 == 2 && !input.ty.unsigned;
        let element = |_| match (input.ty.element, sizes.get(&param.name.tag)) {
            (_, Some(&size)) => size as u64,
            (PrimType::Unit, _) => 0,
            (PrimType::Bool, _) => random.bool().into(),
            (float, _) if float.is_float() => {
                float.round(f64::from(random.i32(if is_signed { -200..200 } else { 8..200 })) / 64.0)
            }
            _ if shape.is_empty() => next_size.next().copied().unwrap_or(0) as u64,
            (int, _) => int.wrap(random.i64(if is_signed { -9..10 } else { 0..bound }) as u64),
        };
        let elements = (0..count).map(element).collect();
        Some(Value { ty: input.ty, shape, elements })
    });
    values.collect()
}

/// The usual values come first. Then each threshold goes both ways, with usual and with odd sizes.
pub(crate) fn settings(known: &[TuningParam]) -> Vec<Params> {
    let has = |class: &str| known.iter().any(|param| param.class == class);
    let set = |class: &str, value: i64| has(class).then(|| (format!("default_{class}"), value));
    let odd = [("thread_block_size", 7), ("tile_size", 3), ("reg_tile_size", 3), ("grid_size", 3)];
    let odd: Params = odd.into_iter().filter_map(|(class, value)| set(class, value)).collect();
    let mut choices: Vec<Params> = vec![Vec::new()];
    choices.extend([LOW, HUGE].into_iter().filter_map(|value| Some(vec![set("threshold", value)?])));
    let thresholds: Vec<&TuningParam> = known.iter().filter(|param| param.class == "threshold").collect();
    if thresholds.len() > 1 {
        let only = |param: &&TuningParam| {
            set("threshold", HUGE).into_iter().chain([(param.to_string(), LOW)]).collect()
        };
        choices.extend(thresholds.iter().take(MOST_SINGLE_THRESHOLDS).map(only));
    }
    let with_odd_sizes: Vec<Params> =
        choices.iter().filter(|_| !odd.is_empty()).map(|it| [&it[..], &odd].concat()).collect();
    [choices, with_odd_sizes].concat()
}
