//! What a check learns about aliases and consumption, for those who show it.

use ir::{Function, Name, OwnerId, Place, Program, Tag};

use crate::aliases::{Aliases, Death};
use crate::checker::{Checker, Owner};
use crate::scope::{Scope, VarId};
use crate::{Environment, Globals};

/// The aliases in one function, or among the constants.
pub struct AliasGraph {
    /// Indexed by [`VarId`].
    names: Vec<Name>,
    aliases: Aliases,
    deaths: Vec<(VarId, Death)>,
}

/// What shares memory with one variable.
#[derive(Default)]
pub struct Sharing {
    /// The nearest come first.
    pub aliases: Vec<Name>,
    /// In the order of their bindings.
    pub aliased_by: Vec<Name>,
    /// Each place after which it may not be used, with the variable that is consumed there.
    pub consumptions: Vec<(Place, Name)>,
}

impl AliasGraph {
    /// `cancel` is called at each statement, and may unwind.
    pub fn of_function(function: &Function, globals: &Globals, cancel: &dyn Fn()) -> AliasGraph {
        AliasGraph::of_function_in(function, globals, cancel)
    }

    pub fn of_function_in(
        function: &Function,
        environment: &dyn Environment,
        cancel: &dyn Fn(),
    ) -> AliasGraph {
        AliasGraph::new(Checker::after_function(function, environment, None, cancel))
    }

    pub fn of_constants(program: &Program, globals: &Globals) -> AliasGraph {
        let mut checker = Checker::new(globals, Owner::new(OwnerId::NONE, false), Scope::default());
        checker.stms(&program.consts);
        AliasGraph::new(checker)
    }

    pub fn sharing(&self, tag: Tag) -> Sharing {
        let Some(index) = self.names.iter().position(|name| name.tag == tag) else {
            return Sharing::default();
        };
        let var = VarId(index as u32);
        let name = |var: VarId| self.names[var.0 as usize];
        let deaths = self.deaths.iter().filter(|&&(dead, _)| dead == var);
        Sharing {
            aliases: self.aliases.closure(var, |_| true)[1..].iter().map(|&(alias, _)| name(alias)).collect(),
            aliased_by: self.aliases.views(var).into_iter().map(name).collect(),
            consumptions: deaths.map(|(_, death)| (death.place, name(death.consumed))).collect(),
        }
    }

    /// Each variable that is consumed, itself or through an alias, with a place where that happens.
    pub fn deaths(&self) -> impl Iterator<Item = (Tag, Place)> {
        self.deaths.iter().map(|(var, death)| (self.names[var.0 as usize].tag, death.place))
    }

    fn new(checker: Checker<'_>) -> AliasGraph {
        AliasGraph {
            names: checker.scope.names().collect(),
            aliases: checker.aliases,
            deaths: checker.deaths,
        }
    }
}
