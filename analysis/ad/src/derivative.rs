//! One `jvp` or `vjp` whose lambda is plain code, for one set of seeds or for an array of them.

use ir::*;

use crate::activity::Activity;
use crate::cells::{Cell, OpenNest};
use crate::code::Code;
use crate::forward;
use crate::refusal::Reason;
use crate::reverse::Reverse;
use crate::slopes::Mode;

pub(crate) struct Plain {
    pub(crate) mode: Mode,
    /// The outer dimensions of the seeds.
    pub(crate) shape: Vec<Operand>,
    pub(crate) args: Vec<Operand>,
    pub(crate) seeds: Vec<Operand>,
    pub(crate) params: Vec<Binding>,
    pub(crate) body: Body,
}

/// The loops over an array of seeds, and the arrays that they fill.
struct EachSeed {
    nest: OpenNest,
    outputs: Vec<Cell>,
}

impl Plain {
    /// Returns the results of the lambda and then the derivatives, which have these `types`. It consumes no argument and
    /// no seed, but what it returns may alias them.
    pub(crate) fn emit(&self, code: &mut Code, types: &[Type]) -> Result<Vec<Operand>, Reason> {
        let activity = Activity::of(&self.params, &self.body, self.mode)?;
        let consumed = code.consumed_by(&self.body.stms);
        let derivatives = &types[self.body.results.len()..];
        Ok(match self.mode {
            Mode::Forward if self.shape.is_empty() => self.forward(code, &activity, &consumed, &self.seeds),
            Mode::Forward => {
                // There may be no seeds, so the results need a run of their own.
                let outer = code.open();
                self.bind_params(code, &consumed);
                code.emit_all(self.body.stms.iter().cloned());
                let stms = code.close(outer);
                let results = code.emit_renamed(Body { stms, ..self.body.clone() });
                let (each, seeds) = self.begin_each_seed(code, derivatives);
                let tangents = self.forward(code, &activity, &consumed, &seeds).split_off(results.len());
                [results, each.end(code, tangents)].concat()
            }
            Mode::Reverse => {
                self.bind_params(code, &consumed);
                self.reverse(code, &activity, derivatives)
            }
        })
    }

    fn forward(
        &self,
        code: &mut Code,
        activity: &Activity,
        consumed: &Consumption,
        seeds: &[Operand],
    ) -> Vec<Operand> {
        self.bind_params(code, consumed);
        let seeds = code.lend(&self.params, seeds, consumed).into_iter().zip(&self.params);
        let seeds = seeds.map(|(seed, param)| code.coerce(seed, param.ty.shape()));
        let seeds: Vec<Operand> = seeds.collect();
        forward::emit(code, &self.params, &self.body, activity, &seeds)
    }

    fn reverse(&self, code: &mut Code, activity: &Activity, derivatives: &[Type]) -> Vec<Operand> {
        let mut reverse = Reverse::new(code, &self.params, &self.body, activity);
        let outer = reverse.code.open();
        let adjoints = if self.shape.is_empty() {
            reverse.backward_sweep(&self.seeds)
        } else {
            let (each, seeds) = self.begin_each_seed(reverse.code, derivatives);
            let adjoints = reverse.backward_sweep(&seeds);
            each.end(reverse.code, adjoints)
        };
        let backward_sweep = Body::new(reverse.code.close(outer), adjoints);
        let results = reverse.forward_sweep();
        [results, code.emit_renamed(backward_sweep)].concat()
    }

    fn bind_params(&self, code: &mut Code, consumed: &Consumption) {
        let args = code.lend(&self.params, &self.args, consumed);
        code.assign_all(&self.params, args);
    }

    fn begin_each_seed(&self, code: &mut Code, derivatives: &[Type]) -> (EachSeed, Vec<Operand>) {
        let outputs = derivatives.iter().map(|ty| code.output("derivatives", ty)).collect();
        let nest = code.begin_nest(&self.shape);
        let seeds = self.seeds.iter().map(|&seeds| code.index(seeds, &nest.indices)).collect();
        (EachSeed { nest, outputs }, seeds)
    }
}

impl EachSeed {
    fn end(self, code: &mut Code, derivatives: Vec<Operand>) -> Vec<Operand> {
        let EachSeed { nest, outputs } = self;
        outputs.iter().zip(derivatives).for_each(|(&output, row)| code.write(output, &nest.indices, row));
        code.end_nest(nest);
        outputs.into_iter().map(|output| code.get(output)).collect()
    }
}
