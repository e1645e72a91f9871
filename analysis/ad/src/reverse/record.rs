//! The forward sweep: the code itself, which also saves what the backward sweep has asked for.

use std::sync::Arc;

use ir::prim::BinKind;
use ir::*;

use super::tape::Writer;
use super::{BodyId, Reverse};
use crate::cells::{Holding, loop_header, match_header};

impl Reverse<'_> {
    /// Returns the results of the code.
    pub(crate) fn forward_sweep(&mut self) -> Vec<Operand> {
        let writer = self.tapes.writer(self.code, self.saved.values().flatten().copied());
        self.body.stms.iter().for_each(|stm| self.record(stm, &writer));
        self.tapes.finish(self.code, writer);
        self.code.certified_results(&self.body.results)
    }

    fn record(&mut self, stm: &Arc<Stm>, writer: &Writer) {
        let Some(first) = stm.pattern.first().filter(|_| stm.exp.has_bodies()) else {
            return self.code.emit(stm.clone());
        };
        let (first, outer) = (first.name.tag, self.code.enter(stm, &stm.certs));
        match (&stm.exp, stm.exp.as_op()) {
            (Exp::Match(match_), _) => {
                let branch = |(index, body): (usize, &Body)| {
                    let open = self.code.begin_branch();
                    self.record_body((first, index), body, writer);
                    self.code.end_branch(open, body.results.clone())
                };
                let branches = match_.bodies().enumerate().map(branch).collect();
                self.code.end_match(stm.pattern.clone(), match_header(match_), branches);
            }
            (Exp::Loop(loop_), _) => self.record_loop(&stm.pattern, loop_, writer),
            (_, Some(Op::WithVjp { lambda, .. })) => {
                let results = self.code.copy_all(lambda.body.values().collect());
                self.code.assign_all(&stm.pattern, results);
            }
            _ => unreachable!("the code is plain"),
        }
        self.code.leave(outer);
    }

    fn record_loop(&mut self, pattern: &[Binding], loop_: &Loop, writer: &Writer) {
        let first = pattern[0].name.tag;
        let trips = self.trips.get(&first).cloned();
        let counter = trips.map(|trips| (trips, self.code.cell("trips", Type::I64, Holding::Owned)));
        let open = self.code.begin_loop();
        self.record_body((first, 0), &loop_.body, writer);
        if let Some((_, counter)) = counter {
            let count = self.code.get(counter);
            let count = self.code.int(BinKind::Add, count, Operand::i64(1));
            self.code.set(counter, count);
        }
        self.code.end_loop(open, pattern.to_vec(), loop_header(loop_));
        if let Some((trips, counter)) = counter {
            let count = self.code.get(counter);
            self.code.assign(&trips, count);
        }
    }

    fn record_body(&mut self, id: BodyId, body: &Body, writer: &Writer) {
        body.stms.iter().for_each(|stm| self.record(stm, writer));
        writer.push(self.code, self.saved.get(&id).map_or(&[], Vec::as_slice));
    }
}
