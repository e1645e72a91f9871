//! Programs, functions, bodies and statements.

use std::sync::Arc;

use crate::traverse::{Mapper, Rebuild, Scope};
use crate::{
    Dialect, EntryPoint, Exp, Form, Name, OpaqueTypeDef, Operand, OwnerId, Part, Slice, Symbol, Tag,
    TagSupply, Type,
};

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Program {
    pub name_source: Option<NameSource>,
    /// `None` when the file has no `types` block.
    pub types: Option<Vec<Arc<OpaqueTypeDef>>>,
    /// Top-level statements. Every function sees what they bind.
    pub consts: Vec<Arc<Stm>>,
    /// The `in {…}` that ends a body pasted without its function.
    pub pasted_results: Option<(OwnerId, Body)>,
    pub functions: Vec<Arc<Function>>,
    pub dialect: Dialect,
}

/// `name_source {N}`: where the compiler's fresh tags start.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct NameSource {
    pub id: OwnerId,
    pub next: Tag,
    pub part: Part,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Function {
    pub id: OwnerId,
    pub attrs: Vec<Attr>,
    pub entry: Option<EntryPoint>,
    pub signature: Arc<Signature>,
    pub body: Body,
    /// Whether it has a syntax error outside its statements.
    pub broken: bool,
}

/// All that a caller needs to know of a function.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Signature {
    pub name: Symbol,
    pub name_part: Part,
    pub params: Vec<Binding>,
    pub returns: Vec<ReturnType>,
}

/// `[n_1]i32#([1], [0])`
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct ReturnType {
    pub ty: Type,
    /// The indices of the parameters, and of the results, that this result may alias.
    pub param_aliases: Vec<usize>,
    pub result_aliases: Vec<usize>,
}

/// An element of a pattern, a parameter, or the index of a loop or kernel.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Binding {
    pub name: Name,
    pub ty: Type,
    pub attrs: Vec<Attr>,
    /// What the compiler said the variable aliases, in the form of dump that says so.
    pub aliases: Option<Box<[Name]>>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Attr {
    Name(Symbol),
    Int(u64),
    Call(Symbol, Vec<Attr>),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Stm {
    pub id: OwnerId,
    /// Further source statements that a pass merged into this one, and the calls that it was inlined through. Inside the
    /// optimiser, and wherever that hands out a table of origins too, these are keys into that table.
    pub origins: Vec<OwnerId>,
    /// The source locations, without their quotes.
    pub provenance: Option<Arc<str>>,
    pub pattern: Vec<Binding>,
    pub pattern_part: Part,
    pub attrs: Vec<Attr>,
    /// The statement must stay after the statements that bind these.
    pub certs: Vec<Name>,
    pub exp: Exp,
    /// The word that names the operation, or the whole expression if none does.
    pub exp_part: Part,
    /// Whether it has a syntax error outside its nested statements.
    pub broken: bool,
}

/// Statements are shared, so that a copy of a body that differs deep inside is cheap.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Body {
    pub stms: Vec<Arc<Stm>>,
    pub results: Vec<BodyResult>,
    /// The list of results.
    pub part: Part,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct BodyResult {
    pub certs: Vec<Name>,
    pub value: Operand,
    pub kind: ResultKind,
}

/// All but `Plain` occur in the bodies of kernels, and only there.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum ResultKind {
    Plain,
    /// The value goes to the thread's own index.
    Returns(Manifestation),
    /// The value is this block's tile. Each dimension has the size of the whole result and of a tile.
    Tile(Vec<[Operand; 2]>),
    /// The value has the dimensions of the block tile and then those of the register tile. Each
    /// dimension has the size of the whole result, of the block tile and of the register tile.
    RegisterTile(Vec<[Operand; 3]>),
    /// The value is an array that is updated in place. A write out of bounds is dropped.
    Write(Vec<(Slice, Operand)>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Manifestation {
    Default,
    Manifest,
    Private,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Lambda {
    pub params: Vec<Binding>,
    pub params_part: Part,
    /// In the scope of the parameters.
    pub returns: Vec<Type>,
    pub returns_part: Part,
    pub body: Body,
}

impl Program {
    pub fn function(&self, name: Symbol) -> Option<&Arc<Function>> {
        self.functions.iter().find(|function| function.name() == name)
    }

    pub fn entry_points(&self) -> impl Iterator<Item = (&EntryPoint, &Arc<Function>)> {
        self.functions.iter().filter_map(|function| Some((function.entry.as_ref()?, function)))
    }

    /// Whether this is a few statements on their own, which may use names that they do not bind.
    pub fn is_fragment(&self) -> bool {
        self.functions.is_empty() && self.types.is_none() && self.name_source.is_none()
    }

    /// See [`forget_aliases`].
    pub fn forget_aliases(&mut self) {
        forget_aliases(self, self.dialect);
    }

    /// A supply of tags above `name_source` and above every tag that the program binds.
    pub fn tag_supply(&self) -> TagSupply {
        let mut next = self.name_source.map_or(0, |source| source.next.0);
        crate::for_each_binder(self, |binding| next = next.max(binding.name.tag.0 + 1));
        TagSupply::starting_at(Tag(next))
    }
}

/// Turns the form with aliases, which the compiler writes but cannot read, into the plain one.
pub fn forget_aliases(node: &mut impl Rebuild, dialect: Dialect) {
    struct Forget;
    impl Mapper for Forget {
        type Error = std::convert::Infallible;

        fn binders(&mut self, binders: &mut [Binding]) -> Result<(), Self::Error> {
            binders.iter_mut().for_each(|binder| binder.aliases = None);
            Ok(())
        }

        fn body(&mut self, _: Scope<'_>, body: &mut Body) -> Result<(), Self::Error> {
            body.rebuild(self)
        }
    }
    if dialect.shows(Form::Aliases) {
        let Ok(()) = node.rebuild(&mut Forget);
    }
}

impl Function {
    pub fn name(&self) -> Symbol {
        self.signature.name
    }
}

impl From<Type> for ReturnType {
    fn from(ty: Type) -> ReturnType {
        ReturnType { ty, param_aliases: Vec::new(), result_aliases: Vec::new() }
    }
}

impl Binding {
    pub fn new(name: Name, ty: Type) -> Binding {
        Binding { name, ty, attrs: Vec::new(), aliases: None }
    }
}

impl Attr {
    /// Whether `#[name]` is among `attrs`.
    pub fn is_among(name: &str, attrs: &[Attr]) -> bool {
        attrs.iter().any(|attr| matches!(attr, Attr::Name(found) if found.as_str() == name))
    }
}

impl Stm {
    pub fn new(pattern: Vec<Binding>, exp: Exp) -> Stm {
        Stm {
            id: OwnerId::NONE,
            origins: Vec::new(),
            provenance: None,
            pattern,
            pattern_part: Part::WHOLE,
            attrs: Vec::new(),
            certs: Vec::new(),
            exp,
            exp_part: Part::WHOLE,
            broken: false,
        }
    }
}

impl Body {
    pub fn new(stms: Vec<Arc<Stm>>, results: impl IntoIterator<Item = Operand>) -> Body {
        Body { stms, results: results.into_iter().map(BodyResult::from).collect(), part: Part::WHOLE }
    }

    pub fn values(&self) -> impl ExactSizeIterator<Item = Operand> + Clone {
        self.results.iter().map(|result| result.value)
    }
}

impl From<Operand> for BodyResult {
    fn from(value: Operand) -> BodyResult {
        BodyResult { certs: Vec::new(), value, kind: ResultKind::Plain }
    }
}

impl Lambda {
    pub fn new(params: Vec<Binding>, returns: Vec<Type>, body: Body) -> Lambda {
        Lambda { params, returns, body, ..Lambda::default() }
    }

    /// Whether it returns its parameters. `nilFn` does.
    pub fn is_identity(&self) -> bool {
        self.body.values().eq(self.params.iter().map(|param| Operand::Var(param.name)))
    }
}
