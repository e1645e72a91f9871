//! The table of the tuning parameters that `--param` sets.

use ir::Symbol;

use crate::c::{self, Code};

/// Each parameter with its default.
#[derive(Default)]
pub(crate) struct Tuning(Vec<(Symbol, i64)>);

impl Tuning {
    /// C for the parameter's `rt_param`.
    pub(crate) fn param(&mut self, name: Symbol, default: i64) -> String {
        let index = self.0.iter().position(|&(known, _)| known == name).unwrap_or_else(|| {
            self.0.push((name, default));
            self.0.len() - 1
        });
        format!("rt_params[{index}]")
    }

    pub(crate) fn define(&self, code: &mut Code) {
        code.open("rt_param rt_params[] =");
        for (name, default) in &self.0 {
            code.line(format_args!("{{{}, {default}, 0}},", c::string(name.as_str())));
        }
        code.line("{0}");
        code.close_with("};");
    }
}
