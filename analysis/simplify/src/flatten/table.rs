//! What each statement does with the last dimension of its arrays. Both the analysis and the
//! transformation go by this table, so an array is flat only if every statement on it can be rewritten.

use std::fmt;

use ir::*;

/// A way to rewrite a statement.
pub(super) enum Rule {
    /// A literal of scalars, which are the components.
    Literal(Vec<Operand>),
    /// Each component of the result is the same operation on that component of these arrays.
    Each(Vec<Operand>),
    /// Reads from one component of the array.
    Read { array: Name, component: usize },
    /// Writes a value, which stays whole, to one component of the array.
    Write { array: Name, component: usize, value: Operand },
    /// A branch, loop or SOAC, which hands values on. Those in a group are split together or not at all.
    Pass(Vec<Vec<Operand>>),
}

/// Why an array has to stay whole. It reads on from "not flattened: ".
#[derive(Clone, Copy)]
pub(super) enum Blocker {
    Operation(&'static str),
    Call(Symbol),
    VariableIndex,
    Slice,
    Accumulator,
    OutOfBounds,
    OtherSize,
    Parameter,
    Constant,
    Result,
}

pub(super) fn rule(stm: &Stm) -> Result<Rule, Blocker> {
    let rank = stm.pattern.first().map_or(0, |binding| binding.ty.rank());
    let operation = |keyword: &'static str| Err(Blocker::Operation(keyword));
    match &stm.exp {
        Exp::Array { elements, .. } if rank == 1 => Ok(Rule::Literal(elements.clone())),
        Exp::Array { elements, .. } => Ok(Rule::Each(elements.clone())),
        Exp::Scratch(..) => Ok(Rule::Each(Vec::new())),
        Exp::Replicate(shape, _) if shape.len() == rank => Ok(Rule::Each(Vec::new())),
        Exp::Operand(value) | Exp::Replicate(_, value) => Ok(Rule::Each(vec![*value])),
        Exp::Concat { dimension, arrays, .. } if dimension + 1 < rank => {
            Ok(Rule::Each(arrays.iter().map(|&array| array.into()).collect()))
        }
        &Exp::Index(array, ref slice) => Ok(match selected(slice)? {
            Some(component) => Rule::Read { array, component },
            None => Rule::Each(vec![array.into()]),
        }),
        &Exp::Update { array, ref slice, value, .. } => Ok(match selected(slice)? {
            Some(component) => Rule::Write { array, component, value },
            None => Rule::Each(vec![array.into(), value]),
        }),
        Exp::Match(match_) => {
            Ok(Rule::Pass(columns(match_.bodies().map(values).chain([variables(&stm.pattern)]))))
        }
        Exp::Loop(loop_) => {
            let Loop { params, inits, body, .. } = &**loop_;
            Ok(Rule::Pass(columns([variables(&stm.pattern), variables(params), inits.clone(), values(body)])))
        }
        Exp::Op(op) => match &**op {
            Op::Soac(soac @ Soac { kind: SoacKind::Screma { scans, reductions, post: None }, .. }) => {
                Ok(Rule::Pass(screma_groups(stm, soac, scans.iter().chain(reductions))))
            }
            op => operation(op.keyword()),
        },
        Exp::Apply(apply) => Err(Blocker::Call(apply.function)),
        Exp::WithAcc(_) | Exp::UpdateAcc { .. } => Err(Blocker::Accumulator),
        Exp::FlatIndex(..) | Exp::FlatUpdate { .. } => Err(Blocker::Slice),
        Exp::Opaque(_) => operation("opaque"),
        Exp::Trace(..) => operation("trace"),
        Exp::Iota { .. } => operation("iota"),
        Exp::Reshape(..) => operation("reshape"),
        Exp::Rearrange(..) => operation("rearrange"),
        Exp::Manifest(..) => operation("manifest"),
        Exp::Concat { .. } => operation("concat"),
        Exp::Missing | Exp::Un(..) | Exp::Bin(..) | Exp::Conv(..) | Exp::Assert(_) | Exp::UserParam(..) => {
            Ok(Rule::Pass(Vec::new()))
        }
    }
}

/// The component that a slice picks, or `None` if it takes them in order from the first.
fn selected(slice: &Slice) -> Result<Option<usize>, Blocker> {
    match slice.dims.last() {
        Some(DimIndex::Fix(index)) => {
            let index = index.as_int().ok_or(Blocker::VariableIndex)?;
            index.try_into().map(Some).map_err(|_| Blocker::OutOfBounds)
        }
        Some(&range @ DimIndex::Range { count, .. }) if range == DimIndex::whole(count) => Ok(None),
        _ => Err(Blocker::Slice),
    }
}

fn screma_groups<'a>(
    stm: &Stm,
    soac: &Soac,
    operators: impl Iterator<Item = &'a Operator>,
) -> Vec<Vec<Operand>> {
    let mut groups = columns([variables(&stm.pattern), values(&soac.lambda.body)]);
    let combined = operators.flat_map(|Operator { lambda, neutral, .. }| {
        let (so_far, next) = lambda.params.split_at(neutral.len());
        columns([neutral.clone(), variables(so_far), variables(next), values(&lambda.body)])
    });
    groups.iter_mut().zip(combined).for_each(|(group, more)| group.extend(more));
    let inputs = soac.arrays.iter().map(|&array| array.into()).collect();
    groups.extend(columns([inputs, variables(&soac.lambda.params)]));
    groups
}

fn variables(bindings: &[Binding]) -> Vec<Operand> {
    bindings.iter().map(|binding| binding.name.into()).collect()
}

fn values(body: &Body) -> Vec<Operand> {
    body.values().collect()
}

fn columns(rows: impl IntoIterator<Item = Vec<Operand>>) -> Vec<Vec<Operand>> {
    let mut columns: Vec<Vec<Operand>> = Vec::new();
    for row in rows {
        columns.resize(row.len(), Vec::new());
        columns.iter_mut().zip(row).for_each(|(column, value)| column.push(value));
    }
    columns
}

impl fmt::Display for Blocker {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Blocker::Operation(keyword) => write!(f, "reaches `{keyword}`"),
            Blocker::Call(function) => write!(f, "reaches a call of `{function}`"),
            Blocker::VariableIndex => f.write_str("has an index that is not constant"),
            Blocker::Slice => f.write_str("is sliced"),
            Blocker::Accumulator => f.write_str("reaches an accumulator"),
            Blocker::OutOfBounds => f.write_str("has an index out of bounds"),
            Blocker::OtherSize => f.write_str("meets an array of another size"),
            Blocker::Parameter => f.write_str("meets a parameter of the function"),
            Blocker::Constant => f.write_str("meets a top-level constant"),
            Blocker::Result => f.write_str("is a result"),
        }
    }
}
