//! The table of the tuning parameters that `--param` sets.

use ir::{Symbol, TuningParam};
use rustc_hash::FxHashMap;

use crate::c::{self, Code};

#[derive(Default)]
pub(crate) struct Tuning {
    /// Of the function that is being emitted.
    pub(crate) owner: Option<Symbol>,
    defaults: Vec<(TuningParam, i64)>,
    indices: FxHashMap<TuningParam, usize>,
}

impl Tuning {
    /// C for the parameter's `rt_param`.
    pub(crate) fn param(&mut self, param: TuningParam, default: i64) -> String {
        let index = self.indices.entry(param).or_insert_with(|| {
            self.defaults.push((param, default));
            self.defaults.len() - 1
        });
        format!("rt_params[{index}]")
    }

    pub(crate) fn define(&self, code: &mut Code) {
        code.open("rt_param rt_params[] =");
        for (param, default) in &self.defaults {
            let [name, short_name, class] =
                [&param.to_string(), param.name.as_str(), param.class].map(c::string);
            code.line(format_args!("{{{name}, {short_name}, {class}, {default}, 0}},"));
        }
        code.line("{0}");
        code.close_with("};");
    }
}
