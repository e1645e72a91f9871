//! The scalar operations to test, each as text and with its meaning.

use std::collections::BTreeMap;

use ir::prim::{BinKind, BuiltinKind, ConvKind};
use ir::{BinOp, Builtin, ConvOp, PrimType, Scalar, UnOp};

pub(super) struct Operation {
    /// Expressions with their types. `$1`, `$2` and so on are the parameters, and then the earlier steps.
    pub(super) steps: Vec<(String, PrimType)>,
    pub(super) is_exact: bool,
    pub(super) meaning: Meaning,
}

type Meaning = Box<dyn Fn(&[Scalar]) -> Scalar>;

/// Operations share an entry point if they have the same parameter types, and agree on whether the last
/// argument may be 0.
type Groups = BTreeMap<(Vec<PrimType>, bool), Vec<Operation>>;

impl Operation {
    pub(super) fn result(&self) -> PrimType {
        self.steps.last().unwrap().1
    }
}

pub(super) fn all() -> Groups {
    let mut groups = Groups::new();
    let mut add = |params: Vec<PrimType>, divides, operation| {
        if !params.contains(&PrimType::Unit) {
            groups.entry((params, divides)).or_default().push(operation);
        }
    };
    for op in UnOp::all() {
        let meaning = Box::new(move |args: &[Scalar]| op.fold(args[0]));
        add(
            vec![op.ty],
            false,
            Operation { steps: vec![(format!("{op} $1"), op.ty)], is_exact: true, meaning },
        );
    }
    for op in ConvOp::all() {
        let meaning = Box::new(move |args: &[Scalar]| op.fold(args[0]));
        add(vec![op.from], false, Operation { steps: vec![conversion(op, "$1")], is_exact: true, meaning });
    }
    for op in BinOp::all() {
        let (steps, is_exact) = (vec![(format!("{op}($1, $2)"), op.result_type())], op.kind != BinKind::FPow);
        let meaning = Box::new(move |args: &[Scalar]| op.fold(args[0], args[1]).unwrap());
        add(vec![op.ty; 2], op.kind.needs_nonzero_divisor(), Operation { steps, is_exact, meaning });
    }
    for function in Builtin::all() {
        add(function.param_types(), false, call(function));
    }
    for widen in
        ConvOp::all().filter(|op| matches!(op.kind, ConvKind::SExt | ConvKind::ZExt) && op.from < op.to)
    {
        for shift in [BinKind::LShr, BinKind::AShr] {
            add(vec![widen.from; 2], false, high_bits(widen, BinKind::Mul, shift, widen.from.bit_width()));
            add(vec![widen.from; 2], false, high_bits(widen, BinKind::Add, shift, 1));
        }
    }
    groups
}

fn conversion(op: ConvOp, operand: &str) -> (String, PrimType) {
    (format!("{} {} {operand} to {}", op.kind.name(), op.from, op.to), op.to)
}

fn call(function: Builtin) -> Operation {
    use BuiltinKind::*;
    let (count, result) = (function.param_types().len(), function.result_type());
    let expression = format!("apply {function}({}) : {{{result}}}", ["$1", "$2", "$3"][..count].join(", "));
    let is_exact = !result.is_float()
        || matches!(function.kind, Sqrt | Rsqrt | Round | Ceil | Floor | NextAfter | CopySign | Ldexp)
        || matches!(function.kind, Lerp | Mad | Fma | FromBits | Cond);
    Operation {
        steps: vec![(expression, result)],
        is_exact,
        meaning: Box::new(move |args| function.fold(args)),
    }
}

/// A high product or an average, written out in a wider type. A vectoriser makes one instruction of these steps.
fn high_bits(widen: ConvOp, combine: BinKind, shift: BinKind, amount: u32) -> Operation {
    let wide = widen.to;
    let (combine, shift, amount) = (combine.at(wide), shift.at(wide), Scalar::int(wide, amount.into()));
    let narrow = ConvOp { from: wide, to: widen.from, ..widen };
    let steps = vec![
        conversion(widen, "$1"),
        conversion(widen, "$2"),
        (format!("{combine}($3, $4)"), wide),
        (format!("{shift}($5, {amount})"), wide),
        conversion(narrow, "$6"),
    ];
    let meaning = move |args: &[Scalar]| {
        let whole = combine.fold(widen.fold(args[0]), widen.fold(args[1])).unwrap();
        narrow.fold(shift.fold(whole, amount).unwrap())
    };
    Operation { steps, is_exact: true, meaning: Box::new(meaning) }
}
