//! After a rename, an inlined variable or fresh tags, the text lowers to the substituted IR.
//!
//! The editor substitutes single statements, which it finds by resolving names. Here whole functions are
//! substituted, with no look at the text. Programs are compared in print, as equal names may differ in spelling.

use std::convert::Infallible;
use std::sync::Arc;

use fastrand::Rng;
use futhark_ir_ide::refactor::Refactoring;
use futhark_ir_ide::{File, STACK_SIZE, Snapshot, TextEdit, TextRange};
use ir::traverse::{Mapper, Rebuild, Scope, map_bodies};
use ir::{Body, Exp, Name, Operand, OwnerId, Program, Rep, Stm, Substitution, Tag, TagMap, TagSet};
use itertools::Itertools;
use lower::{Located, Lowered};
use rayon::prelude::*;
use syntax::{Parse, SyntaxKind as K, Token};

use crate::dump::{self, Source};
use crate::edit::applied;

/// Most optimised dumps have no variable to inline, so a seed draws texts until one can be edited.
const MAX_ATTEMPTS: usize = 100;

/// Makes an edit at a random place. Gives the IR that the edited text should have, unless nothing was edited.
type Trial = fn(&Subject, &mut Rng) -> Option<(Vec<TextEdit>, Program)>;

/// A text without errors.
struct Subject {
    snapshot: Snapshot,
    file: File,
    parse: Parse,
    lowered: Lowered,
}

#[test]
fn rename_substitutes() {
    check(|subject, rng| {
        let token = rng.choice(subject.variables(subject.parse.root().range()).collect_vec())?;
        let (_, digits) = syntax::split_variable(token.text())?;
        let old = Tag(digits.parse().ok()?);
        let tag = if rng.bool() { old } else { subject.lowered.program.tag_supply().next_tag() };
        let new = Name::new(rng.choice(["renamed", "æ'", "+_res"])?, tag);
        let edits = subject.snapshot.rename(subject.file, token.range().start(), &new.to_string()).unwrap();
        Some((edits, subject.substituted(token.range(), &Substitution::from_iter([(old, new.into())]))))
    });
}

#[test]
fn inlining_a_variable_substitutes() {
    check(|subject, rng| {
        let owners = subject.lowered.root().descendants_in(subject.parse.root().range());
        let copies = owners.filter_map(|owner| match &**owner.stm()? {
            Stm { exp: Exp::Operand(value), pattern, .. } => Some((owner, pattern.first()?.name, *value)),
            _ => None,
        });
        let (statement, name, value) = rng.choice(copies.collect_vec())?;
        let edits = subject.refactor(statement.part(name.part), Refactoring::InlineVariable)?;
        let mut program =
            subject.substituted(statement.range(), &Substitution::from_iter([(name.tag, value)]));
        program.consts.retain(|stm| stm.id != statement.id());
        map_bodies(&mut program, |_, body| remove_statement(body, statement.id()));
        Some((edits, program))
    });
}

#[test]
fn fresh_tags_substitute() {
    check(|subject, rng| {
        let item = rng.choice(subject.lowered.root().children())?;
        let variables = subject.variables(item.range()).collect_vec();
        let selection = rng.choice(&variables)?.range().cover(rng.choice(&variables)?.range());
        let edits = subject.refactor(selection, Refactoring::FreshTags)?;

        // Which tags are handed out is the editor's choice, so they are read from its result.
        let edited = Lowered::new(&Parse::new(applied(subject.parse.text(), &edits)), None);
        let pairs = binders(subject.lowered.root()).into_iter().zip(binders(edited.root()));
        let selected = pairs.filter(|((range, _), _)| selection.contains_range(*range));
        let new_names =
            selected.map(|((_, old), (_, new))| (old.tag, Name { tag: new.tag, ..old })).collect_vec();
        let first_free = subject.lowered.program.tag_supply().next_tag();
        assert!(new_names.iter().all(|(_, new)| new.tag >= first_free));
        assert!(new_names.iter().map(|(_, new)| new.tag).all_unique());
        let substitution = new_names.into_iter().map(|(old, new)| (old, new.into())).collect();
        Some((edits, subject.substituted(selection, &substitution)))
    });
}

fn check(trial: Trial) {
    let sources = Source::all();
    let check_seed = |seed: u64| {
        let mut rng = Rng::with_seed(seed);
        let attempt = |_| {
            let subject = Subject::random(&sources, &mut rng)?;
            trial(&subject, &mut rng).map(|outcome| (subject, outcome))
        };
        let (subject, (edits, mut expected)) =
            (0..MAX_ATTEMPTS).find_map(attempt).unwrap_or_else(|| panic!("seed {seed} edited no text"));
        let edited = Parse::new(applied(subject.parse.text(), &edits));
        assert_eq!(edited.errors(), [], "seed {seed}");
        let mut found = Lowered::new(&edited, None).program;
        join_stars(&mut found);
        (expected.name_source, expected.dialect) = (found.name_source, found.dialect);
        let [found, expected] = [found, expected].map(|program| ir::print::program(&program).text);
        let difference = found
            .lines()
            .zip_longest(expected.lines())
            .find(|it| it.clone().both().is_none_or(|(a, b)| a != b));
        assert_eq!(difference, None, "seed {seed}");
    };
    let pool = rayon::ThreadPoolBuilder::new().stack_size(STACK_SIZE).build().unwrap();
    pool.install(|| generate::seeds(0..60).into_par_iter().for_each(check_seed));
}

impl Subject {
    /// A dump or a generated program, some of which get the form with aliases.
    fn random(sources: &[Source], rng: &mut Rng) -> Option<Subject> {
        let (text, rep) = if rng.bool() {
            let source = rng.choice(sources)?;
            (source.read(), source.rep)
        } else {
            let mut program = generate::sample(rng.u64(..1 << 20)).program;
            if rng.bool() {
                let Ok(()) = program.rebuild(&mut AddAliases);
            }
            (ir::print::program(&program).text, Rep::Soacs)
        };
        let parse = Parse::new(dump::with_random_layout(text, rng));
        let (snapshot, file) = dump::open(parse.text().to_owned(), rep);
        let is_sound =
            !snapshot.diagnostics(file).iter().any(|it| it.is_error() || it.code() == "bound-twice");
        is_sound.then(|| Subject { snapshot, file, lowered: Lowered::new(&parse, None), parse })
    }

    fn variables(&self, range: TextRange) -> impl Iterator<Item = Token<'_>> {
        self.parse.root().tokens_in(range).filter(|token| token.kind() == K::Var)
    }

    fn refactor(&self, range: TextRange, refactoring: Refactoring) -> Option<Vec<TextEdit>> {
        self.snapshot.refactor(self.file, range, refactoring).ok()
    }

    /// Substitutes in the function around `range`, or else in the constants, and replaces constants everywhere.
    fn substituted(&self, range: TextRange, substitution: &Substitution) -> Program {
        let mut program = self.lowered.program.clone();
        join_stars(&mut program);
        let constants: TagSet =
            program.consts.iter().flat_map(|stm| &stm.pattern).map(|it| it.name.tag).collect();
        let mut of_constants = substitution.clone();
        of_constants.retain(|tag, _| constants.contains(tag));

        let item = self.lowered.root().children().find(|item| item.range().contains_range(range)).unwrap();
        match program.functions.iter_mut().find(|function| function.id == item.id()) {
            Some(function) => ir::rename_by(Arc::make_mut(function), substitution),
            None => ir::rename_by(&mut program.consts[..], substitution),
        }
        ir::rename_by(&mut program, &of_constants);
        program
    }
}

/// Every binder with its range, in an order that new tags do not change.
fn binders(root: Located<'_>) -> Vec<(TextRange, Name)> {
    let mut binders = Vec::new();
    for owner in root.descendants_in(root.range()) {
        let mut add = |binding: &ir::Binding| binders.push((owner.part(binding.name.part), binding.name));
        if let Some(function) = owner.function() {
            function.signature.params.iter().for_each(add);
        } else if let Some(stm) = owner.stm() {
            let mut own = Stm::clone(stm);
            map_bodies(&mut own, |_, body| body.stms.clear());
            ir::for_each_binder(&own, &mut add);
        }
    }
    binders
}

fn remove_statement(body: &mut Body, id: OwnerId) {
    body.stms.retain(|stm| stm.id != id);
    map_bodies(body, |_, inner| remove_statement(inner, id));
}

/// `apply f(*_res_5)` lowers to a consumed `_res_5`, even where the variable is called `*_res_5`. This gives
/// such a star back to the name.
fn join_stars(program: &mut Program) {
    struct JoinStars(TagMap<Name>);
    impl Mapper for JoinStars {
        type Error = Infallible;

        fn binders(&mut self, binders: &mut [ir::Binding]) -> Result<(), Infallible> {
            self.0.extend(binders.iter().map(|binding| (binding.name.tag, binding.name)));
            Ok(())
        }

        fn stm(&mut self, stm: &mut Arc<Stm>) -> Result<(), Infallible> {
            let stm = Arc::make_mut(stm);
            let args = if let Exp::Apply(apply) = &mut stm.exp { &mut apply.args[..] } else { &mut [] };
            for arg in args.iter_mut().filter(|arg| arg.starred) {
                if let Operand::Var(name) = &mut arg.value
                    && let Some(bound) = self.0.get(&name.tag)
                    && bound.base.as_str().strip_prefix('*') == Some(name.base.as_str())
                {
                    (name.base, arg.starred) = (bound.base, false);
                }
            }
            stm.rebuild(self)
        }

        fn body(&mut self, _: Scope<'_>, body: &mut Body) -> Result<(), Infallible> {
            body.rebuild(self)
        }
    }
    let Ok(()) = program.rebuild(&mut JoinStars(TagMap::default()));
}

/// Says that each pattern aliases all that its expression uses, which the checker takes for a mere remark.
struct AddAliases;

impl Mapper for AddAliases {
    type Error = Infallible;

    fn stm(&mut self, stm: &mut Arc<Stm>) -> Result<(), Infallible> {
        let stm = Arc::make_mut(stm);
        let used: Box<[Name]> = ir::free_names(&stm.exp).into();
        stm.pattern.iter_mut().for_each(|binding| binding.aliases = Some(used.clone()));
        stm.rebuild(self)
    }

    fn body(&mut self, _: Scope<'_>, body: &mut Body) -> Result<(), Infallible> {
        body.rebuild(self)
    }
}
