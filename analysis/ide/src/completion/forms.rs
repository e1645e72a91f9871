//! The operations and functions that a file can use, and what each takes.

use ir::prim::{BuiltinKind, ConvKind};
use ir::{BinOp, Builtin, ConvOp, Dialect, Form, PrimType, Program, Rep, Signature, Symbol, Type, UnOp};

use super::wanted::Wanted;

/// An operation that is not on scalars.
pub(crate) struct Operation {
    pub(crate) word: &'static str,
    /// Empty if it has no list of arguments. A last label that ends in `…` may be repeated.
    pub(super) params: Vec<Param>,
}

#[derive(Clone)]
pub(super) struct Param {
    pub(super) label: &'static str,
    pub(super) wanted: Wanted,
}

#[derive(Clone, Copy)]
pub(crate) enum ScalarOp {
    Unary(UnOp),
    Binary(BinOp),
    Conversion(ConvOp),
}

#[derive(Clone, Copy)]
pub(super) enum Callee<'a> {
    Defined(&'a Signature),
    Builtin(Builtin),
}

/// Every operation, with the arguments that it has in this dialect.
pub(crate) fn all(dialect: Dialect) -> Vec<Operation> {
    let size = |label: &'static str| Param { label, wanted: Wanted::SIZE };
    let array = |label: &'static str| Param { label, wanted: Wanted::Array };
    let any = |label: &'static str| Param { label, wanted: Wanted::Anything };
    let condition = Param { label: "condition", wanted: Wanted::Type(Type::BOOL) };
    let since = |form: Form, param: Param| dialect.has(form).then_some(param).into_iter().collect::<Vec<_>>();
    let soac = |rest: Vec<Param>| [vec![size("width"), array("{arrays}")], rest].concat();
    let screma = |operators: Vec<Param>| {
        soac([vec![any("lambda")], operators, since(Form::PostLambda, any("final lambda"))].concat())
    };
    let (scans, reductions) = (any("{scan operator, {neutral}}"), any("{reduction operator, {neutral}}"));
    let iota = |ty: PrimType| {
        let int = |label: &'static str| Param { label, wanted: Wanted::Type(Type::prim(ty)) };
        vec![size("count"), int("start"), int("step")]
    };
    let mut permute = vec![array("array"), any("(permutation)")];
    permute.rotate_left(usize::from(!dialect.has(Form::ArrayBeforePermutation)));
    let shape_first = vec![size("[shape]"), array("array")];
    let reshape = if dialect.has(Form::Splices) {
        vec![array("array"), size("(splices; [shape])")]
    } else {
        shape_first.clone()
    };
    let mut assert = vec![condition, any("{message}")];
    assert.extend((!dialect.has(Form::AssertWithoutLocation)).then(|| any("\"location\"")));
    let update_acc = vec![array("accumulator"), size("{indices}"), any("{values}")];
    let derivative = [
        since(Form::DerivativeShape, size("[shape]")),
        vec![any("{arguments}"), any("{seeds}"), any("lambda")],
    ]
    .concat();
    let with_arguments = [
        ("map", screma(vec![])),
        ("redomap", screma(vec![reductions.clone()])),
        ("scanomap", screma(vec![scans.clone()])),
        ("screma", screma(vec![scans, reductions])),
        (
            "hist",
            soac(vec![any("{[bins], race factor, {destinations}, {neutral}, operator}"), any("lambda")]),
        ),
        ("scatter", soac(vec![array("([shape], writes, destination)…, lambda")])),
        ("streamSeq", soac(vec![any("{initial values}"), any("lambda")])),
        ("flatmap", soac(vec![any("lambda")])),
        ("vjp", derivative.clone()),
        ("jvp", derivative),
        ("with_vjp", vec![any("{arguments}"), any("lambda"), any("adjoint lambda")]),
        ("with_acc", vec![array("{([shape], {arrays}, operator)}"), any("lambda")]),
        ("update_acc", update_acc.clone()),
        ("update_acc_unsafe", update_acc),
        ("copy", vec![array("array")]),
        ("replicate", vec![size("[shape]"), any("value")]),
        ("iota64", iota(PrimType::I64)),
        ("iota32", iota(PrimType::I32)),
        ("iota16", iota(PrimType::I16)),
        ("iota8", iota(PrimType::I8)),
        ("scratch", vec![any("element type"), size("sizes…")]),
        ("concat", vec![size("total size"), array("arrays…")]),
        ("reshape", reshape),
        ("coerce", shape_first),
        ("rearrange", permute.clone()),
        ("manifest", permute),
        ("assert", assert),
        ("opaque", vec![any("value")]),
        ("trace", vec![any("\"label\""), any("value")]),
        ("user_param", vec![any("name"), size("default")]),
        ("alloc", vec![size("bytes"), any("@space")]),
        ("ensure_direct", vec![array("array")]),
        ("get_size", vec![any("name"), any("size class")]),
        ("get_size_max", vec![any("size class")]),
        ("cmp_size", vec![any("name"), any("size class")]),
        ("calc_num_tblocks", vec![size("width"), any("name"), size("block size")]),
    ];
    let others = ["apply", "if", "match", "loop", "segmap", "segred", "segscan", "seghist", "par", "gpu"];
    let all = others.map(|word| (word, Vec::new())).into_iter().chain(with_arguments);
    all.map(|(word, params)| Operation { word, params }).collect()
}

pub(crate) fn find(word: &str, dialect: Dialect) -> Option<Operation> {
    all(dialect).into_iter().find(|operation| operation.word == word)
}

pub(crate) fn has_builtin(dialect: Dialect, builtin: Builtin) -> bool {
    !matches!(builtin.kind, BuiltinKind::ToBits | BuiltinKind::FromBits)
        || !dialect.has(Form::BitCastConversions)
}

impl Operation {
    pub(crate) fn exists_in(&self, rep: Rep, dialect: Dialect) -> bool {
        let is_latest = dialect.has(Form::PostLambda);
        match self.word {
            "map" | "redomap" | "scanomap" | "screma" | "hist" | "streamSeq" => rep.has_soacs(),
            "scatter" => rep.has_soacs() && !dialect.has(Form::NoScatter),
            "vjp" | "jvp" => rep == Rep::Soacs,
            "flatmap" | "with_vjp" => rep == Rep::Soacs && is_latest,
            "user_param" => is_latest,
            "coerce" => !dialect.has(Form::Splices),
            "alloc" => rep.has_memory(),
            "ensure_direct" => rep.has_memory() && is_latest,
            "segmap" | "segred" | "segscan" | "seghist" => rep.is_gpu() || rep.is_multicore(),
            "par" => rep.is_multicore(),
            "gpu" | "get_size" | "get_size_max" | "cmp_size" | "calc_num_tblocks" => rep.is_gpu(),
            _ => true,
        }
    }

    pub(super) fn label(&self) -> Option<String> {
        self.signature().map(|signature| signature.label)
    }

    /// Which parameter the argument with this index is for.
    pub(super) fn param_index(&self, argument: usize) -> usize {
        let repeats = self.params.last().is_some_and(|last| last.label.contains('…'));
        if repeats { argument.min(self.params.len() - 1) } else { argument }
    }

    pub(super) fn param(&self, argument: usize) -> Option<&Param> {
        self.params.get(self.param_index(argument))
    }
}

impl ScalarOp {
    pub(crate) fn all(dialect: Dialect) -> impl Iterator<Item = ScalarOp> {
        let exists = move |op: &ConvOp| {
            !matches!(op.kind, ConvKind::FpToBits | ConvKind::BitsToFp)
                || dialect.has(Form::BitCastConversions)
        };
        (BinOp::all().map(ScalarOp::Binary))
            .chain(UnOp::all().map(ScalarOp::Unary))
            .chain(ConvOp::all().filter(exists).map(ScalarOp::Conversion))
    }

    pub(crate) fn word(self) -> String {
        match self {
            ScalarOp::Unary(op) => op.to_string(),
            ScalarOp::Binary(op) => op.to_string(),
            ScalarOp::Conversion(op) => op.kind.name().to_owned(),
        }
    }

    pub(crate) fn result(self) -> PrimType {
        match self {
            ScalarOp::Unary(op) => op.ty,
            ScalarOp::Binary(op) => op.result_type(),
            ScalarOp::Conversion(op) => op.to,
        }
    }

    pub(super) fn label(self) -> String {
        match self {
            ScalarOp::Conversion(op) => format!("{} {} to {}", op.kind.name(), op.from, op.to),
            _ => self.word(),
        }
    }
}

impl<'a> Callee<'a> {
    pub(super) fn find(program: &'a Program, name: &str) -> Option<Callee<'a>> {
        let defined = program.function(Symbol::new(name)).map(|it| Callee::Defined(&it.signature));
        defined.or_else(|| Builtin::from_name(name).map(Callee::Builtin))
    }

    pub(super) fn name(self) -> String {
        match self {
            Callee::Defined(signature) => signature.name.to_string(),
            Callee::Builtin(builtin) => builtin.to_string(),
        }
    }

    pub(super) fn first_result(self) -> Type {
        match self {
            Callee::Defined(signature) => signature.returns.first().map_or(Type::MISSING, |it| it.ty.plain()),
            Callee::Builtin(builtin) => Type::prim(builtin.result_type()),
        }
    }
}
