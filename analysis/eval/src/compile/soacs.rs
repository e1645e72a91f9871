//! Second-order array combinators.

use ir::*;

use super::Compiler;
use super::folds::commits_of;
use super::repeat::Commits;
use crate::array::Array;
use crate::buffer::Word;
use crate::failure::{Flow, Halt};
use crate::machine::{Machine, Object};
use crate::step::{Action, End, Outside, Purpose, Slot};

impl<'a> Compiler<'a> {
    pub(super) fn soac(&mut self, soac: &'a Soac, pattern: &[Binding]) {
        let width = self.word(soac.width);
        self.emit(Action::Need { word: width, what: "the width of a SOAC" });
        match &soac.kind {
            SoacKind::Screma { scans, reductions, post } => {
                self.screma(soac, scans, reductions, post.as_ref(), pattern)
            }
            SoacKind::Hist(histograms) => {
                self.start_histograms(histograms, pattern);
                self.in_parallel(None, width, Commits::InAnyOrder, |this, index| {
                    let values = this.apply_to_row(soac, index);
                    this.add_to_histograms(histograms, pattern, &[], &values)
                });
            }
            SoacKind::Scatter(dests) => {
                dests
                    .iter()
                    .zip(pattern)
                    .for_each(|(dest, binding)| self.open_to_contributions(dest.array, binding));
                self.in_parallel(None, width, Commits::InAnyOrder, |this, index| {
                    let values = this.apply_to_row(soac, index);
                    this.scatter(dests, pattern, &values);
                    this.nothing_to_commit()
                });
            }
            SoacKind::Stream { inits } => {
                // One chunk holds everything.
                let arrays: Vec<Operand> = soac.arrays.iter().map(|&array| array.into()).collect();
                let args = self.slots(&[&[soac.width], &inits[..], &arrays].concat());
                let results = self.call(&soac.lambda, &args);
                let results = self.detached(&results);
                self.assign(&self.slots_of(pattern), &results);
            }
            SoacKind::FlatMap => self.flat_map(soac, pattern),
        }
    }

    /// Yields the results of the lambda.
    fn apply_to_row(&mut self, soac: &'a Soac, index: usize) -> Vec<Slot> {
        let Lambda { params, body, .. } = &soac.lambda;
        self.enter_iteration(index);
        for (slot, param, &array) in itertools::izip!(self.declare(params), params, &soac.arrays) {
            if slot != Slot::Nothing {
                self.read(slot, self.at(array, &[index]));
                self.own_if_consumed(param);
            }
        }
        self.enter(params, body)
    }

    fn screma(
        &mut self,
        soac: &'a Soac,
        scans: &'a [Operator],
        reductions: &'a [Operator],
        post: Option<&'a Lambda>,
        pattern: &[Binding],
    ) {
        let mut arrays = pattern.to_vec();
        let reduced: Vec<Binding> = arrays.drain(soac.reduced_results()).collect();
        pattern.iter().for_each(|output| self.allocate(output));
        let commits = if scans.is_empty() { commits_of(reductions) } else { Commits::InOrder };
        let (scans, reductions) = (self.start_folds(scans), self.start_folds(reductions));
        let width = self.word(soac.width);
        self.in_parallel(None, width, commits, |this, index| {
            let values = this.apply_to_row(soac, index);
            let handover = this.commit_to(&[&scans, &reductions], &values);
            let values = this.fold(&scans, &values);
            let kept = [&this.totals(&scans), this.fold(&reductions, values)].concat();
            let kept = if let Some(post) = post { this.call(post, &kept) } else { kept };
            this.keep(&kept, &arrays, &[index]);
            handover
        });
        let totals = self.totals(&reductions);
        self.keep(&totals, &reduced, &[]);
    }

    fn scatter(&mut self, dests: &[ScatterDest], pattern: &[Binding], values: &[Slot]) {
        let (indices, values) =
            values.split_at(dests.iter().map(|dest| dest.writes * dest.shape.len()).sum());
        let (mut indices, mut values) = (indices.iter(), values.iter());
        for (dest, output) in dests.iter().zip(pattern) {
            for &value in values.by_ref().take(dest.writes) {
                let at: Vec<usize> =
                    indices.by_ref().take(dest.shape.len()).map(|index| index.index()).collect();
                self.write(self.at(output.name, &at), value, Outside::IsDropped, Purpose::Contribution(None));
            }
        }
    }

    /// The segments are set aside until their total size is known.
    fn flat_map(&mut self, soac: &'a Soac, pattern: &[Binding]) {
        let [total, sizes, flags, offsets, outputs @ ..] = pattern else {
            unreachable!("the program is well typed")
        };
        let is_joined = |output: &&Binding| output.ty.shape().first() == Some(&total.name.into());
        let stacked = outputs.iter().filter(|output| !is_joined(output));
        stacked.chain([sizes, offsets]).for_each(|output| self.allocate(output));
        let total = self.variable(total.name);
        self.assign_operand(total, Operand::i64(0));
        let pieces: Vec<(&Binding, usize)> =
            outputs.iter().filter(is_joined).map(|output| (output, self.new_object())).collect();
        let lists: Vec<usize> = pieces.iter().map(|&(_, list)| list).collect();
        self.infallible(move |m| lists.iter().for_each(|&list| m.objects[list] = Object::Pieces(Vec::new())));
        let width = self.word(soac.width);
        self.repeat(None, End::At(width), Vec::new(), |this, index| {
            let values = this.apply_to_row(soac, index);
            this.keep(&[values[0], total], &[sizes.clone(), offsets.clone()], &[index]);
            let sum = this.arithmetic(prim::BinKind::Add, total.index(), values[0].index());
            this.assign(&[total], &[Slot::Word(sum)]);
            let mut lists = pieces.iter();
            for (&value, output) in values[1..].iter().zip(outputs) {
                match is_joined(&output).then(|| lists.next()).flatten() {
                    Some(&(_, list)) => {
                        let piece = this.detached(&[value])[0].index();
                        this.infallible(move |m| {
                            let piece = m.array(piece).clone();
                            pieces_in(m, list).push(piece);
                        });
                    }
                    None => this.keep(&[value], std::slice::from_ref(output), &[index]),
                }
            }
        });
        for (output, list) in pieces {
            self.allocate(output);
            let to = self.variable(output.name).index();
            self.other(move |m| {
                let pieces = std::mem::take(pieces_in(m, list));
                m.join(m.array(to), 0, pieces.iter())
            });
        }
        self.allocate(flags);
        let [sizes, flags] = [sizes, flags].map(|binding| self.variable(binding.name).index());
        self.other(move |m| mark_starts(m, sizes, flags));
    }
}

fn pieces_in<'m>(m: &'m mut Machine<'_>, list: usize) -> &'m mut Vec<Array> {
    let Object::Pieces(pieces) = &mut m.objects[list] else { unreachable!("the list is made first") };
    pieces
}

fn mark_starts(m: &Machine<'_>, sizes: usize, flags: usize) -> Flow {
    let (flags, mut start) = (m.array(flags), 0);
    m.array(sizes).for_each(|size| {
        match size.bits as i64 {
            ..0 => return Err(Halt::fault("the size of a segment is negative".to_owned())),
            0 => {}
            _ if start >= flags.layout.dims[0].count => {}
            _ => flags.buffer.set(start, Word::new(1)),
        }
        start = start.saturating_add(size.bits as i64);
        Ok(())
    })
}
