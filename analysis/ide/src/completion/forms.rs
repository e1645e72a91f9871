//! The operations and functions that a file can use, and what each takes.

use ir::{
    BinOp, Builtin, Construct, ConvOp, Dialect, Family, Operation, Parameter, PrimType, Program, Release,
    Rep, Signature, Sort, Symbol, Type, UnOp,
};

use super::wanted::Wanted;

/// An operation that starts with a keyword, as one release writes it.
pub(crate) struct Form {
    pub(crate) word: &'static str,
    pub(super) operation: Operation,
    /// Empty if it has no list of arguments.
    pub(super) params: Vec<Parameter>,
}

#[derive(Clone, Copy)]
pub(crate) enum ScalarOp {
    Unary(UnOp),
    Binary(BinOp),
    Conversion(ConvOp),
}

#[derive(Clone, Copy)]
pub(crate) enum Callee<'a> {
    Defined(&'a Signature),
    Builtin(Builtin),
}

/// Those that a file of this representation and dialect can use.
pub(crate) fn all(rep: Rep, dialect: Dialect) -> impl Iterator<Item = Form> {
    let release = dialect.release();
    let exists = move |operation: &Operation| match operation.family() {
        Family::Derivative if rep != Rep::Soacs => false,
        family => rep.has(family) && operation.releases().contains(release),
    };
    Operation::ALL.iter().copied().filter(exists).filter_map(move |operation| Form::new(operation, release))
}

pub(crate) fn find(word: &str, dialect: Dialect) -> Option<Form> {
    Form::new(Operation::from_keyword(word)?, dialect.release())
}

pub(crate) fn builtins(dialect: Dialect) -> impl Iterator<Item = Builtin> {
    let release = dialect.release();
    Builtin::all().filter(move |builtin| has(release, builtin.construct()))
}

fn has(release: Release, construct: Option<Construct>) -> bool {
    construct.is_none_or(|construct| construct.releases().contains(release))
}

impl Form {
    fn new(operation: Operation, release: Release) -> Option<Form> {
        Some(Form { word: operation.keyword()?, operation, params: operation.parameters(release).collect() })
    }

    pub(super) fn label(&self) -> Option<String> {
        self.signature().map(|signature| signature.label)
    }

    /// Which parameter the argument with this index is for.
    pub(super) fn param_index(&self, argument: usize) -> usize {
        let repeats = self.params.last().is_some_and(|last| last.label.contains('…'));
        if repeats { argument.min(self.params.len() - 1) } else { argument }
    }

    pub(super) fn wanted(&self, argument: usize) -> Option<Wanted> {
        Some(match self.params.get(self.param_index(argument))?.sort {
            Sort::Any => Wanted::Anything,
            Sort::Array => Wanted::Array,
            Sort::Bool => Wanted::Type(Type::BOOL),
            Sort::Int(bits) => {
                Wanted::prim(PrimType::ALL.into_iter().find(|ty| ty.is_int() && ty.bit_width() == bits))
            }
        })
    }
}

impl ScalarOp {
    pub(crate) fn all(dialect: Dialect) -> impl Iterator<Item = ScalarOp> {
        let release = dialect.release();
        let exists = move |op: &ConvOp| has(release, op.construct());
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
    pub(crate) fn find(program: &'a Program, name: &str) -> Option<Callee<'a>> {
        let defined = program.function(Symbol::new(name)).map(|it| Callee::Defined(&it.signature));
        defined.or_else(|| Builtin::from_name(name).map(Callee::Builtin))
    }

    pub(super) fn name(self) -> String {
        match self {
            Callee::Defined(signature) => signature.name.to_string(),
            Callee::Builtin(builtin) => builtin.to_string(),
        }
    }

    pub(crate) fn arity(self) -> usize {
        match self {
            Callee::Defined(signature) => signature.params.len(),
            Callee::Builtin(builtin) => builtin.param_types().len(),
        }
    }

    pub(super) fn first_result(self) -> Type {
        match self {
            Callee::Defined(signature) => signature.returns.first().map_or(Type::MISSING, |it| it.ty.plain()),
            Callee::Builtin(builtin) => Type::prim(builtin.result_type()),
        }
    }
}
