//! Second-order array combinators.

use ir::*;

use super::Compiler;
use super::indexing::Outside;
use crate::array::Word;
use crate::failure::{Flow, Halt};
use crate::machine::{Machine, Object, Slot};

impl<'a> Compiler<'a> {
    pub(super) fn soac(&mut self, soac: &'a Soac, pattern: &[Binding]) {
        let width = self.word(soac.width);
        self.step(move |m| m.words[width].needed_as("the width of a SOAC").map(drop));
        match &soac.kind {
            SoacKind::Screma { scans, reductions, post } => {
                self.screma(soac, scans, reductions, post.as_ref(), pattern)
            }
            SoacKind::Hist(histograms) => {
                self.start_histograms(histograms, pattern);
                self.for_each_row(soac, |this, _, values| {
                    this.add_to_histograms(histograms, pattern, &[], &values)
                });
            }
            SoacKind::Scatter(dests) => {
                dests.iter().zip(pattern).for_each(|(dest, binding)| self.take_over(dest.array, binding));
                self.for_each_row(soac, |this, _, values| this.scatter(dests, pattern, &values));
            }
            SoacKind::Stream { inits } => {
                // One chunk holds everything.
                let arrays: Vec<Operand> = soac.arrays.iter().map(|&array| array.into()).collect();
                let args = self.slots(&[&[soac.width], &inits[..], &arrays].concat());
                let results = self.call(&soac.lambda, &args);
                let results: Vec<Slot> = results.into_iter().map(|result| self.detached(result)).collect();
                self.assign(&self.slots_of(pattern), &results);
            }
            SoacKind::FlatMap => self.flat_map(soac, pattern),
        }
    }

    /// Applies the lambda to each row. `then` gets the index and the results.
    fn for_each_row(&mut self, soac: &'a Soac, then: impl FnOnce(&mut Self, usize, Vec<Slot>)) {
        let width = self.word(soac.width);
        self.repeat(width, |this, index| {
            let params = this.declare(&soac.lambda.params);
            for (param, &array) in
                params.into_iter().zip(&soac.arrays).filter(|&(param, _)| param != Slot::Nothing)
            {
                this.read(param, this.at(array, &[index]));
            }
            this.bound(&soac.lambda.params);
            let results = this.body(&soac.lambda.body);
            then(this, index, results);
        });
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
        self.allocate_arrays(pattern);
        let (scans, reductions) = (self.start_folds(scans), self.start_folds(reductions));
        self.for_each_row(soac, |this, index, values| {
            let values = this.fold(&scans, &values);
            let mut kept = [&scans.state, this.fold(&reductions, values)].concat();
            if let Some(post) = post {
                kept = this.call(post, &kept);
            }
            this.keep(&kept, &arrays, &[index]);
        });
        self.keep(&reductions.state, &reduced, &[]);
    }

    fn scatter(&mut self, dests: &[ScatterDest], pattern: &[Binding], values: &[Slot]) {
        let (indices, values) =
            values.split_at(dests.iter().map(|dest| dest.writes * dest.shape.len()).sum());
        let (mut indices, mut values) = (indices.iter(), values.iter());
        for (dest, output) in dests.iter().zip(pattern) {
            for &value in values.by_ref().take(dest.writes) {
                let at: Vec<usize> =
                    indices.by_ref().take(dest.shape.len()).map(|index| index.index()).collect();
                self.write(self.at(output.name, &at), value, Outside::IsDropped);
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
        stacked
            .chain([sizes, offsets])
            .filter(|output| output.ty.is_array())
            .for_each(|output| self.allocate(output));
        let total = self.variable(total.name);
        self.assign_operand(total, Operand::i64(0));
        let pieces: Vec<(&Binding, usize)> =
            outputs.iter().filter(is_joined).map(|output| (output, self.new_object().index())).collect();
        let lists: Vec<usize> = pieces.iter().map(|&(_, list)| list).collect();
        self.infallible(move |m| lists.iter().for_each(|&list| m.objects[list] = Object::Pieces(Vec::new())));
        self.for_each_row(soac, |this, index, values| {
            this.keep(&[values[0], total], &[sizes.clone(), offsets.clone()], &[index]);
            let sum = this.arithmetic(prim::BinKind::Add, total.index(), values[0].index());
            this.assign(&[total], &[Slot::Word(sum)]);
            let mut lists = pieces.iter();
            for (&value, output) in values[1..].iter().zip(outputs) {
                match is_joined(&output).then(|| lists.next()).flatten() {
                    Some(&(_, list)) => {
                        let piece = this.detached(value).index();
                        this.infallible(move |m| {
                            let piece = m.array(piece).clone();
                            m.pieces(list).push(piece);
                        });
                    }
                    None => this.keep(&[value], std::slice::from_ref(output), &[index]),
                }
            }
        });
        for (output, list) in pieces {
            self.allocate(output);
            let to = self.variable(output.name).index();
            self.step(move |m| {
                let pieces = std::mem::take(m.pieces(list));
                m.array(to).join(0, pieces.iter())
            });
        }
        self.allocate(flags);
        let [sizes, flags] = [sizes, flags].map(|binding| self.variable(binding.name).index());
        self.step(move |m| mark_starts(m, sizes, flags));
    }
}

fn mark_starts(m: &Machine<'_>, sizes: usize, flags: usize) -> Flow {
    let (flags, mut start) = (m.array(flags), 0);
    flags.fill(Word::default)?;
    m.array(sizes).cells(|size| {
        match size.get().bits as i64 {
            ..0 => return Err(Halt::fault("the size of a segment is negative".to_owned())),
            0 => {}
            _ if start >= flags.layout.dims[0].count => {}
            _ => flags.cell(start).set(Word::new(1)),
        }
        start = start.saturating_add(size.get().bits as i64);
        Ok(())
    })
}
