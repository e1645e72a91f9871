//! The kinds of tokens and nodes.

macro_rules! syntax_kinds {
    ($($(#[$doc:meta])* $kind:ident,)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[repr(u16)]
        pub enum SyntaxKind { $($(#[$doc])* $kind,)* }

        const KINDS: &[SyntaxKind] = &[$(SyntaxKind::$kind,)*];
    };
}

syntax_kinds! {
    // Punctuation. It comes first, so that the parser can keep these tokens in a small table.
    LBrace, RBrace, LParen, RParen, LBracket, RBracket, Comma, Semicolon, Colon, ColonColon, ColonPlus,
    Hash, At, Question, Backslash, Tilde,
    /// `=`, `->`, `*` and the like. Names may hold these characters, so only the parser can tell.
    Symbol,

    Whitespace, Comment,
    LetKw, InKw, ReturnKw, FunKw, EntryKw,
    /// A word that is reserved only where it stands, such as `then`.
    Keyword,
    /// `x_12`
    Var,
    /// A number without a type, as in `?0` or a permutation.
    Int,
    /// `1i32`, `f32.nan`, `true`
    Literal,
    Str,
    /// The string before a `let`.
    Provenance,
    /// A word that the grammar has no use for where it stands.
    Word,
    FunName, OpName, PrimType,
    /// The name of a field, attribute, memory space or tuning parameter.
    Label,
    Unknown, Eof,

    Root, NameSource, Types, TypeDef, Field, Variant, EntryType, Function, EntryHeader,
    Stm, Binding, Attr, Certs, Body, BodyResult, Lambda,
    Type, Shape, Space, Memory, IndexFunction, IndexExp,
    /// `?0`
    Ext,
    /// `()`
    Unit,
    /// Items between brackets.
    List,
    /// A list item of several fields, or a clause of an expression.
    Group,
    /// Skipped text, or nothing where something is missing.
    Error,

    OperandExp, UnOpExp, BinOpExp, ConvOpExp, OpaqueExp, TraceExp, CopyExp, AssertExp, ReplicateExp,
    ReshapeExp, ScratchExp, PermuteExp, ConcatExp, IotaExp, IndexingExp, UpdateExp, ArrayExp,
    UpdateAccExp, UserParamExp, IfExp, MatchExp, ApplyExp, LoopExp, WithAccExp, ScremaExp, HistExp,
    ScatterExp, StreamExp, FlatMapExp, DerivativeExp, WithVjpExp, SegExp, ParExp, SizeExp, GpuExp,
    AllocExp, EnsureDirectExp,
}

impl SyntaxKind {
    pub fn is_trivia(self) -> bool {
        matches!(self, SyntaxKind::Whitespace | SyntaxKind::Comment)
    }

    pub fn is_punctuation(self) -> bool {
        self <= SyntaxKind::Symbol
    }

    pub fn is_expression(self) -> bool {
        self >= SyntaxKind::OperandExp
    }

    pub(crate) fn from_raw(raw: rowan::SyntaxKind) -> SyntaxKind {
        KINDS[usize::from(raw.0)]
    }

    pub(crate) fn raw(self) -> rowan::SyntaxKind {
        rowan::SyntaxKind(self as u16)
    }
}
