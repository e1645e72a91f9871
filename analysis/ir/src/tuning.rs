//! The tuning parameters of a program, under the names that the compiler's executables and tuning files give them.

use std::fmt;

use crate::{Exp, Function, Op, Program, SizeClass, SizeOp, Stm, Symbol, for_each_statement};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct TuningParam {
    /// Functions count their thresholds apart, so `main.suff_outer_par_0` has one. A constant and a `user_param` have none.
    pub owner: Option<Symbol>,
    /// As the dump spells it.
    pub name: Symbol,
    /// Such as `threshold` or `tile_size`.
    pub class: &'static str,
}

impl TuningParam {
    /// The one that a `user_param` reads.
    pub fn user(name: Symbol) -> TuningParam {
        TuningParam { owner: None, name, class: "user" }
    }

    /// The one that `op` reads, in a function with this [`Function::tuning_name`].
    pub fn of_size(op: &SizeOp, owner: Option<Symbol>) -> Option<TuningParam> {
        let (name, class) = match op {
            SizeOp::Get(name, class) | SizeOp::Compare(name, class, _) => match class {
                SizeClass::Named(class) => (name, class.as_str()),
                SizeClass::Threshold { .. } => (name, "threshold"),
                SizeClass::Bespoke(..) => (name, "bespoke"),
            },
            SizeOp::NumBlocks { max, .. } => (max, "grid_size"),
            SizeOp::GetMax(_) => return None,
        };
        Some(TuningParam { owner, name: *name, class })
    }

    /// Whether a setting of this name applies to it, as its own or as the default of its class.
    pub fn is_set_by(&self, name: &str) -> bool {
        self.is_called(name) || self.has_default_called(name)
    }

    /// Whether `name` is that of a setting for its whole class, such as `default_threshold`.
    pub fn has_default_called(&self, name: &str) -> bool {
        name.strip_prefix("default_") == Some(self.class)
    }

    /// A name without its owner stands for the parameter of every function.
    pub fn is_called(&self, name: &str) -> bool {
        name.strip_suffix(self.name.as_str()).is_some_and(|prefix| {
            prefix.is_empty()
                || self.owner.is_some_and(|owner| prefix.strip_suffix('.') == Some(owner.as_str()))
        })
    }
}

impl fmt::Display for TuningParam {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.owner.iter().try_for_each(|owner| write!(f, "{owner}."))?;
        write!(f, "{}", self.name)
    }
}

impl Function {
    /// What stands before the names of its tuning parameters.
    pub fn tuning_name(&self) -> Symbol {
        self.entry.as_ref().map_or(self.name(), |entry| Symbol::from(&*entry.name))
    }
}

impl Program {
    /// Each once, in the order of their names.
    pub fn tuning_params(&self) -> Vec<TuningParam> {
        let mut params = Vec::new();
        let mut add = |stm: &Stm, owner: Option<Symbol>| match (&stm.exp, stm.exp.as_op()) {
            (Exp::UserParam(name, _), _) => params.push(TuningParam::user(*name)),
            (_, Some(Op::Size(op))) => params.extend(TuningParam::of_size(op, owner)),
            _ => {}
        };
        for_each_statement(&self.consts[..], |stm| add(stm, None));
        for function in &self.functions {
            let owner = Some(function.tuning_name());
            for_each_statement(&function.body, |stm| add(stm, owner));
        }
        params.sort_by_cached_key(TuningParam::to_string);
        params.dedup_by_key(|param| (param.owner, param.name));
        params
    }
}
