//! A function, or the constants, after optimisation, with the record of how it came about.

use std::sync::{Arc, OnceLock};

use ir::traverse::for_each_body;
use ir::*;
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use crate::constants::Constants;
use crate::context::Context;
use crate::deprecated::LocalFates;
use crate::lifted::Lifted;
use crate::origins::Expansions;
use crate::pass::Moment;
use crate::record::Record;
use crate::{Outline, Pass};

pub struct Optimised {
    /// Just one of these two is there.
    pub(crate) function: Option<Arc<Function>>,
    constants: Option<Constants>,
    /// For the constants, the results of both are those that functions use.
    pub(crate) source: Body,
    pub(crate) body: Body,
    pub(crate) lifted: Lifted,
    /// Those of the optimised constants, which a function may mention.
    constant_tags: Arc<TagSet>,
    outline: OnceLock<Outline>,
    pub(crate) next_tag: Tag,
    pub(crate) history: Vec<(Moment, Pass, Body)>,
    /// Whether something was not copied into it for lack of budget.
    pub(crate) is_overgrown: bool,
    pub(crate) record: Record,
    pub(crate) expansions: Expansions,
    index: OnceLock<Arc<Index>>,
    pub(crate) local_fates: OnceLock<LocalFates>,
}

/// Finds things in the optimised body, and in the lifted functions that it calls.
#[derive(Default)]
pub(crate) struct Index {
    /// Without those of the lifted functions that came with a callee, whose tags mean nothing here.
    pub(crate) variables: TagMap<Variable>,
    /// The lifted functions that it calls.
    pub(crate) lifted: FxHashSet<Symbol>,
    /// The outermost statements that came from each statement of the source.
    pub(crate) statements: FxHashMap<OwnerId, SmallVec<[Placed; 1]>>,
}

type Placed = (Arc<Stm>, Home);

pub(crate) struct Variable {
    /// As its binder spells it.
    pub(crate) name: Name,
    /// `None` for a parameter or an index.
    pub(crate) statement: Option<Arc<Stm>>,
    pub(crate) home: Home,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Home {
    /// Among the parameters of the function.
    Signature,
    /// In the statement of the body that has this position, at any depth.
    Body(u32),
    Lifted(Symbol),
}

impl Optimised {
    pub(crate) fn of_function(source: Body, function: Function, cx: Context<'_>) -> Optimised {
        let (body, constants) =
            (function.body.clone(), cx.constants.map(|it| it.tags.clone()).unwrap_or_default());
        Optimised {
            function: Some(Arc::new(function)),
            constant_tags: constants,
            ..Optimised::new(source, body, cx)
        }
    }

    /// `values` says what each constant that a function mentions has become.
    pub(crate) fn of_constants(source: Body, body: Body, values: Substitution, cx: Context<'_>) -> Optimised {
        Optimised {
            constants: Some(Constants::new(&body, values, &cx.aliasing(&body))),
            ..Optimised::new(source, body, cx)
        }
    }

    fn new(source: Body, body: Body, cx: Context<'_>) -> Optimised {
        let Context { builder, record, expansions, history, lifted, is_overgrown, .. } = cx;
        Optimised {
            function: None,
            constants: None,
            source,
            body,
            lifted,
            constant_tags: Arc::default(),
            outline: OnceLock::new(),
            next_tag: builder.tags.next_tag(),
            history,
            is_overgrown,
            record,
            expansions,
            index: OnceLock::new(),
            local_fates: OnceLock::new(),
        }
    }

    /// `None` for the constants.
    pub fn function(&self) -> Option<&Function> {
        self.function.as_deref()
    }

    pub(crate) fn part(&self) -> Option<Symbol> {
        self.function().map(Function::name)
    }

    pub(crate) fn as_constants(&self) -> &Constants {
        self.constants.as_ref().expect("this part is the constants")
    }

    /// Of a function. Its calls and constants include those of the lifted functions that it calls.
    pub(crate) fn outline(&self, cancel: &dyn Fn()) -> &Outline {
        self.outline.get_or_init(|| {
            let function = self.function().expect("this part is a function");
            let mut outline = Outline::of(function, &self.constant_tags, cancel);
            for lifted in self.lifted.called_from(&self.body) {
                let more = Outline::of(&*lifted, &self.constant_tags, cancel);
                outline.calls.extend(more.calls);
                outline.constants.extend(more.constants);
            }
            outline.constants.sort_unstable();
            outline
        })
    }

    /// A whole program is optimised without this.
    pub(crate) fn index(&self, cancel: &dyn Fn()) -> &Arc<Index> {
        self.index.get_or_init(|| {
            let mut indexer =
                Indexer { index: Index::default(), enclosing: FxHashSet::default(), is_own: true, cancel };
            let statements = count_statements(&self.body);
            indexer.index.variables.reserve(statements);
            indexer.index.statements.reserve(statements);
            for function in self.lifted.called_from(&self.body) {
                let maker = self.lifted.maker(function.name()).map_or(self, Arc::as_ref);
                indexer.is_own = std::ptr::eq(maker, self);
                indexer.index.lifted.insert(function.name());
                function
                    .body
                    .stms
                    .iter()
                    .for_each(|stm| indexer.stm(maker, stm, Home::Lifted(function.name())));
            }
            indexer.is_own = true;
            self.function()
                .into_iter()
                .for_each(|it| indexer.bind(&it.signature.params, None, Home::Signature));
            self.body
                .stms
                .iter()
                .zip(0..)
                .for_each(|(stm, position)| indexer.stm(self, stm, Home::Body(position)));
            Arc::new(indexer.index)
        })
    }
}

struct Indexer<'a> {
    index: Index,
    /// The statements of the source that those around the present one came from.
    enclosing: FxHashSet<OwnerId>,
    /// Whether the part that is indexed made the present code.
    is_own: bool,
    cancel: &'a dyn Fn(),
}

impl Indexer<'_> {
    fn stm(&mut self, maker: &Optimised, stm: &Arc<Stm>, home: Home) {
        (self.cancel)();
        self.bind(&stm.pattern, Some(stm), home);
        let mut own = SmallVec::<[OwnerId; 4]>::new();
        maker.expansions.for_each_origin(stm, &mut |source, _| {
            if !self.enclosing.contains(&source) {
                let found = self.index.statements.entry(source).or_default();
                if found.last().is_none_or(|(last, _)| !Arc::ptr_eq(last, stm)) {
                    found.push((stm.clone(), home));
                    own.push(source);
                }
            }
        });
        if stm.exp.has_bodies() {
            self.enclosing.extend(&own);
            for_each_body(&stm.exp, |scope, body| {
                scope.binders().for_each(|binder| self.bind(std::slice::from_ref(binder), None, home));
                body.stms.iter().for_each(|stm| self.stm(maker, stm, home));
            });
            own.iter().for_each(|source| _ = self.enclosing.remove(source));
        }
    }

    fn bind(&mut self, bindings: &[Binding], statement: Option<&Arc<Stm>>, home: Home) {
        let variable = |name: Name| (name.tag, Variable { name, statement: statement.cloned(), home });
        self.index
            .variables
            .extend(bindings.iter().filter(|_| self.is_own).map(|binding| variable(binding.name)));
    }
}
