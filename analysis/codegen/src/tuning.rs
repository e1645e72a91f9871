//! The table of the tuning parameters that `--param` sets.

use ir::Symbol;
use rustc_hash::FxHashMap;

use crate::c::{self, Code};

#[derive(Default)]
pub(crate) struct Tuning {
    defaults: Vec<(Symbol, i64)>,
    indices: FxHashMap<Symbol, usize>,
}

impl Tuning {
    /// C for the parameter's `rt_param`.
    pub(crate) fn param(&mut self, name: Symbol, default: i64) -> String {
        let index = self.indices.entry(name).or_insert_with(|| {
            self.defaults.push((name, default));
            self.defaults.len() - 1
        });
        format!("rt_params[{index}]")
    }

    pub(crate) fn define(&self, code: &mut Code) {
        code.open("rt_param rt_params[] =");
        for (name, default) in &self.defaults {
            code.line(format_args!("{{{}, {default}, 0}},", c::string(name.as_str())));
        }
        code.line("{0}");
        code.close_with("};");
    }
}
