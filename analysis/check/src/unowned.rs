//! Arrays that the compiler lets a program consume, though a write to them changes more than the one element.
//!
//! One kind is a constant that has come out of a call, since no signature can say that a result aliases a constant. The
//! other is a view in which two indices are one element. Both are rare, so the search starts only from the functions in
//! which the checker met one.

use std::sync::Arc;

use ir::*;
use itertools::Itertools;
use rustc_hash::FxHashMap;

use crate::checker::Checker;
use crate::consumption::Callees;
use crate::{Code, Diagnostic, Environment, Lookups, Severity};

/// The arrays of one function that might be unowned.
pub(crate) struct Arrays {
    /// With the positions of the results that may alias each.
    returned: Vec<(usize, Source)>,
    /// With their binders.
    consumed: Vec<(Place, Name, Source)>,
}

#[derive(Clone, Copy)]
enum Source {
    Unowned(Unowned),
    /// A result of a call.
    Call(Symbol, usize),
}

#[derive(Clone, Copy)]
enum Unowned {
    Constant(Name),
    Overlapping,
}

/// What is wrong with each result of a function that may be unowned.
type Results = FxHashMap<(Symbol, usize), Unowned>;

impl Checker<'_> {
    pub(crate) fn note_overlap(&mut self, view: &Exp) {
        if overlaps_itself(view) {
            self.has_overlapping_view = true;
            // A summary of the statements around it would hide it from the next check.
            self.reported += 1;
        }
    }
}

/// `lookups` are those of the functions, in their order.
pub(crate) fn consumptions(
    program: &Program,
    environment: &dyn Environment,
    lookups: &[&Lookups],
    constants_overlap: bool,
) -> Vec<Diagnostic> {
    let mut pending = lookups.iter().positions(|it| it.has_unowned_array).collect_vec();
    if pending.is_empty() && !constants_overlap {
        return Vec::new();
    }
    let calls = lookups
        .iter()
        .enumerate()
        .flat_map(|(caller, it)| it.callees.iter().map(move |&callee| (callee, caller)));
    let callers = calls.into_group_map();
    let (mut results, mut searched) = (Results::default(), vec![None; lookups.len()]);
    while let Some(position) = pending.pop() {
        let function = &program.functions[position];
        let arrays = lookups[position]
            .arrays
            .get_or_init(|| Arrays::new(&function.body.stms, &function.body.results, environment));
        searched[position] = Some(arrays);
        for &(index, source) in &arrays.returned {
            if let Some(unowned) = source.resolve(&results)
                && !results.contains_key(&(function.name(), index))
            {
                results.insert((function.name(), index), unowned);
                pending.extend(callers.get(&function.name()).into_iter().flatten());
            }
        }
    }
    let of_constants =
        (constants_overlap || !results.is_empty()).then(|| Arrays::new(&program.consts, &[], environment));
    let consumed = searched.into_iter().flatten().chain(&of_constants).flat_map(|arrays| &arrays.consumed);
    consumed
        .filter_map(|&(place, name, source)| Some(warning(place, name, source, source.resolve(&results)?)))
        .collect()
}

fn warning(place: Place, name: Name, source: Source, unowned: Unowned) -> Diagnostic {
    let what = match unowned {
        Unowned::Constant(constant) => format!("the constant `{constant}`"),
        Unowned::Overlapping => "a view in which two indices are the same element".to_owned(),
    };
    let message = match source {
        Source::Call(callee, _) => format!("`{name}` is consumed later, but `{callee}` may return {what}"),
        Source::Unowned(_) => format!("`{name}` is consumed later, but it is {what}"),
    };
    Diagnostic::new(Code::CannotConsume, Severity::Warning, place, message)
}

impl Arrays {
    fn new(stms: &[Arc<Stm>], results: &[BodyResult], environment: &dyn Environment) -> Arrays {
        let aliasing = Aliasing::of_statements(stms, &Callees(environment));
        let (consumption, mut sources, mut consumed) =
            (aliasing.consumption(), TagMap::default(), Vec::new());
        for_each_statement(stms, |stm| {
            for (index, Binding { name, .. }) in
                stm.pattern.iter().enumerate().filter(|(_, it)| it.ty.is_array())
            {
                let source = match &stm.exp {
                    Exp::Apply(apply) => Source::Call(apply.function, index),
                    view if overlaps_itself(view) => Source::Unowned(Unowned::Overlapping),
                    _ => continue,
                };
                sources.insert(name.tag, source);
                consumed.extend(consumption.contains(*name).then_some((stm.id.at(name.part), *name, source)));
            }
        });
        let source_of = |tag: Tag| {
            let constant = || environment.constant(tag).map(|it| it.binding()).filter(|it| it.ty.is_array());
            sources.get(&tag).copied().or_else(|| Some(Source::Unowned(Unowned::Constant(constant()?.name))))
        };
        let variables =
            results.iter().enumerate().filter_map(|(index, it)| Some((index, it.value.as_var()?)));
        let aliases = variables.flat_map(|(index, name)| {
            aliasing.sources(name.tag, |_| false).into_iter().sorted_unstable().map(move |tag| (index, tag))
        });
        Arrays {
            returned: aliases.filter_map(|(index, tag)| Some((index, source_of(tag)?))).collect(),
            consumed,
        }
    }
}

impl Source {
    fn resolve(self, results: &Results) -> Option<Unowned> {
        match self {
            Source::Unowned(unowned) => Some(unowned),
            Source::Call(callee, index) => results.get(&(callee, index)).copied(),
        }
    }
}

/// As far as its constants show.
fn overlaps_itself(view: &Exp) -> bool {
    let repeats = |count: &Operand, stride: &Operand| {
        stride.as_int() == Some(0) && count.as_int().is_none_or(|it| it > 1)
    };
    match view {
        Exp::Index(_, slice) => slice
            .dims
            .iter()
            .any(|dim| matches!(dim, DimIndex::Range { count, stride, .. } if repeats(count, stride))),
        Exp::FlatIndex(_, slice) => {
            slice.dims.iter().any(|[count, stride]| repeats(count, stride))
                || slice.dims.iter().array_combinations().any(|[a, b]| meet(a, b))
        }
        _ => false,
    }
}

/// Whether some steps along one dimension go just as far as some along the other, as in the windows of a stencil.
fn meet([a_count, a_stride]: &[Operand; 2], [b_count, b_stride]: &[Operand; 2]) -> bool {
    let steps = match [a_stride, b_stride].map(|stride| stride.as_int().map(i64::unsigned_abs)) {
        [Some(a @ 1..), Some(b @ 1..)] => Some([b, a].map(|stride| stride / greatest_common_divisor(a, b))),
        _ => (a_stride == b_stride).then_some([1, 1]),
    };
    let exceeds = |count: &Operand, steps: u64| {
        count.as_int().map_or(steps == 1, |it| it > 0 && it.unsigned_abs() > steps)
    };
    steps.is_some_and(|[a, b]| exceeds(a_count, a) && exceeds(b_count, b))
}

fn greatest_common_divisor(a: u64, b: u64) -> u64 {
    if b == 0 { a } else { greatest_common_divisor(b, a % b) }
}
