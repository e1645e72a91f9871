//! The forms that only some releases of the compiler read.

use crate::Release::{self, *};
use crate::Releases;

macro_rules! constructs {
    ($($construct:ident $releases:expr, $description:literal, $sketch:literal;)*) => {
        /// A form that only some releases read.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Construct { $($construct,)* }

        impl Construct {
            pub const ALL: &[Construct] = &[$(Construct::$construct,)*];

            /// Those that print it. They read it too, unless it [is only printed](Construct::is_only_printed).
            pub const fn releases(self) -> Releases {
                match self { $(Construct::$construct => $releases,)* }
            }

            /// A noun phrase, in which backticks stand around code.
            pub fn description(self) -> &'static str {
                match self { $(Construct::$construct => $description,)* }
            }

            /// How it is written, with `…` for what does not matter.
            pub fn sketch(self) -> &'static str {
                match self { $(Construct::$construct => $sketch,)* }
            }
        }
    };
}

constructs! {
    OperatorsBeforeBody Releases::before(V0_25_28), "a kernel with its operators before its body",
        r"segred() (…) (~…) ({0i32}, , \ …) : {i32} { … }";
    OperatorsAfterBody Releases::since(V0_25_28), "a kernel with its operators after its body",
        r"segred() (…) (~…) : {i32} { … } ({0i32}, , \ …)";
    LaterBuiltins Releases::since(V0_25_30), "a call of `rsqrt`, or of a function such as `sinpi`",
        "apply rsqrt32(x_1) : {f32}";
    ReshapeToShape Releases::before(V0_25_31), "`coerce`, or `reshape` without splices",
        "reshape([k_3], xss_1)";
    Splices Releases::since(V0_25_31), "`reshape` with splices",
        "reshape(xss_1, (0::2=>[k_3]; [k_3]))";
    PermutationFirst Releases::before(V0_25_31), "a permutation before its array",
        "rearrange((1, 0), xss_1)";
    PermutationLast Releases::since(V0_25_31), "a permutation after its array",
        "rearrange(xss_1, (1, 0))";
    Provenance Releases::since(V0_25_32), "provenance",
        r#""a.fut:1:2-3" let …"#;
    AssertWithLocation Releases::before(V0_25_32), "`assert` with a location",
        r#"assert(c_1, {"no"}, "a.fut:1:2-3")"#;
    AssertWithoutLocation Releases::since(V0_25_32), "`assert` without a location",
        r#"assert(c_1, {"no"})"#;
    BitCastCalls Releases::before(V0_25_32), "a call of `to_bits` or `from_bits`",
        "apply to_bits32(x_1) : {i32}";
    BitCastConversions Releases::since(V0_25_32), "`fptobits` or `bitstofp`",
        "fptobits f32 x_1 to i32";
    NameSource Releases::since(V0_25_33), "`name_source`",
        "name_source {100}";
    Scatter Releases::before(V0_25_33), "`scatter`",
        r"scatter(n_1, {…}, ([n_1], 1, xs_2), \ …)";
    KernelWrites Releases::before(V0_25_33), "a kernel result with `with`",
        "return {xs_2 with ([i_3] = x_4)}";
    UserParam Releases::since(V0_25_35), "`user_param`",
        "user_param(chunk, 8i64)";
    BespokeSize Releases::before(V0_25_36), "a `bespoke` size",
        "get_size(chunk, bespoke(chunk, 8))";
    NoLastLambda Releases::before(V0_25_37), "a `map`, `redomap`, `scanomap` or `screma` without a last lambda",
        r"map(n_1, {xs_2}, \ …)";
    LastLambda Releases::since(V0_25_37), "a `map`, `redomap`, `scanomap` or `screma` with a last lambda",
        r"map(n_1, {xs_2}, \ …, \ …)";
    ScanWithoutLambda Releases::before(V0_25_37), "`segscan` without a last lambda",
        r"segscan() … ({0i32}, , \ …)";
    ScanWithLambda Releases::since(V0_25_37), "`segscan` with a last lambda",
        r"segscan() … ({0i32}, , \ …) \ …";
    ResultsInBraces Releases::before(V0_26_1), "an entry header with its results in braces",
        r#"entry("main", {x: i32}, {i32})"#;
    SingleResult Releases::since(V0_26_1), "an entry header with one result and no braces",
        r#"entry("main", {x: i32}, i32)"#;
    WithVjp Releases::since(V0_26_2), "`with_vjp`",
        r"with_vjp({x_1}, \ …, \ …)";
    EnsureDirect Releases::since(V0_26_3), "`ensure_direct`",
        "ensure_direct(xs_2)";
    DerivativeWithoutShape Releases::before(V0_26_4), "`vjp` or `jvp` without a shape",
        r"vjp({x_1}, {1.0f32}, \ …)";
    DerivativeWithShape Releases::since(V0_26_4), "`vjp` or `jvp` with a shape",
        r"vjp([k_3], {x_1}, {seeds_2}, \ …)";
    OpaqueBlob Releases::before(V0_26_4), "a type that is defined as `opaque`",
        r#"type "t" = opaque { i32 }"#;
    EntryDocumentation Releases::since(V0_26_4), "an entry header with documentation",
        r#"entry("main", {x: i32}, i32, "Doubles.")"#;
    FlatMap Releases::since(V0_27_1), "`flatmap`",
        r"flatmap(n_1, {xs_2}, \ …)";
    Aliases Releases::ALL, "a binding that lists its aliases",
        "let {ys_3 : ({xs_2}, [n_1]i32)} = xs_2";
}

/// The constructs that some code uses.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Constructs(u64);

/// The releases that a file is most likely for: the latest, and those of Debian.
const COMMON: [Release; 3] = [Release::LATEST, V0_25_27, V0_25_32];

impl Construct {
    /// The compiler's parser has no rule for these.
    pub fn is_only_printed(self) -> bool {
        matches!(self, Construct::WithVjp | Construct::Aliases)
    }

    pub fn is_read_by(self, release: Release) -> bool {
        self.releases().contains(release) && !self.is_only_printed()
    }
}

impl Constructs {
    pub fn insert(&mut self, construct: Construct) {
        self.0 |= 1 << construct as u64;
    }

    pub fn contains(self, construct: Construct) -> bool {
        self.0 & 1 << construct as u64 != 0
    }

    pub fn union(self, other: Constructs) -> Constructs {
        Constructs(self.0 | other.0)
    }

    pub fn iter(self) -> impl Iterator<Item = Construct> {
        Construct::ALL.iter().copied().filter(move |&construct| self.contains(construct))
    }

    /// Those that have them all.
    pub fn releases(self) -> Releases {
        self.iter().map(Construct::releases).fold(Releases::ALL, Releases::intersection)
    }

    /// One of the releases that have the most of them: a common one if that will do, or else the newest.
    pub fn likeliest_release(self) -> Release {
        let missing = |release: &Release| self.iter().filter(|it| !it.releases().contains(*release)).count();
        let candidates = COMMON.into_iter().chain(Release::ALL.iter().rev().copied());
        let releases = self.releases();
        let exact = candidates.clone().find(|&release| releases.contains(release));
        exact.or_else(|| candidates.min_by_key(missing)).unwrap_or(Release::LATEST)
    }
}
