//! Each SOAC as a loop over its rows, from the first to the last.

use ir::prim::BinKind;
use ir::*;

use super::{Lowering, Result};
use crate::cells::{Cell, Holding, OpenNest};
use crate::code::array;

impl Lowering<'_> {
    /// Returns the values for the pattern.
    pub(super) fn soac(&mut self, pattern: &[Binding], soac: &Soac) -> Result<Vec<Operand>> {
        match &soac.kind {
            SoacKind::Screma { scans, reductions, post } => {
                self.screma(pattern, soac, scans, reductions, post.as_ref())
            }
            SoacKind::Hist(histograms) => self.hist(soac, histograms),
            SoacKind::Scatter(dests) => self.scatter(soac, dests),
            SoacKind::Stream { inits } => {
                // One chunk holds everything.
                let args = [self.all(&[soac.width]), self.all(inits), self.all(&soac.arrays)].concat();
                let results = self.apply(&soac.lambda, args)?;
                Ok(self.code.copy_all(results))
            }
            SoacKind::FlatMap => self.flat_map(pattern, soac),
        }
    }

    /// Starts the loop, and returns what the lambda gives for the current rows.
    fn begin_rows(&mut self, soac: &Soac) -> Result<(OpenNest, Vec<Operand>)> {
        let nest = self.code.begin_nest(&[self.value(soac.width)]);
        let inputs = self.all(&soac.arrays);
        let row = |(input, param): (Operand, &Binding)| match param.ty.is_acc() {
            true => input,
            false => self.code.index(input, &nest.indices),
        };
        let rows = inputs.into_iter().zip(&soac.lambda.params).map(row).collect();
        Ok((nest, self.apply(&soac.lambda, rows)?))
    }

    fn screma(
        &mut self,
        pattern: &[Binding],
        soac: &Soac,
        scans: &[Operator],
        reductions: &[Operator],
        post: Option<&Lambda>,
    ) -> Result<Vec<Operand>> {
        let reduced = soac.reduced_results();
        let arrays: Vec<&Binding> = pattern[..reduced.start].iter().chain(&pattern[reduced.end..]).collect();
        let outputs: Vec<Option<Cell>> = arrays.iter().map(|binding| self.output(binding)).collect();
        let (scanned, totals) = (self.neutral_elements(scans), self.neutral_elements(reductions));

        let (nest, mut values) = self.begin_rows(soac)?;
        let mut rows = self.fold(scans, &scanned, &mut values)?;
        self.fold(reductions, &totals, &mut values)?;
        rows.extend(values);
        if let Some(post) = post {
            rows = self.apply(post, rows)?;
        }
        for (output, row) in outputs.iter().zip(rows) {
            output.iter().for_each(|&output| self.code.write(output, &nest.indices, row));
        }
        self.code.end_nest(nest);

        let mut results: Vec<Operand> =
            arrays.into_iter().zip(outputs).map(|(binding, output)| self.filled(binding, output)).collect();
        let total = |cell: Cell| {
            let total = self.code.get(cell);
            self.code.copy(total)
        };
        results.splice(reduced.start..reduced.start, totals.into_iter().map(total));
        Ok(results)
    }

    /// `None` for an accumulator, which has been written to by then.
    fn output(&mut self, result: &Binding) -> Option<Cell> {
        result.ty.is_array().then(|| self.code.output(result.name.base, &self.ty(&result.ty)))
    }

    fn filled(&mut self, result: &Binding, output: Option<Cell>) -> Operand {
        match output {
            Some(output) => self.code.get(output),
            None => result.ty.as_acc().map_or(Operand::Missing, |acc| self.value(acc.cert)),
        }
    }

    fn neutral_elements(&mut self, operators: &[Operator]) -> Vec<Cell> {
        let neutral = operators.iter().flat_map(|operator| &operator.neutral);
        neutral.map(|&it| self.code.cell_with("so_far", self.value(it), Holding::Shared)).collect()
    }

    /// Takes the operators' share off the front of `values`, and returns what the cells hold after it.
    fn fold(
        &mut self,
        operators: &[Operator],
        cells: &[Cell],
        values: &mut Vec<Operand>,
    ) -> Result<Vec<Operand>> {
        let mut results = Vec::new();
        for Operator { lambda, neutral, .. } in operators {
            let cells = &cells[results.len()..][..neutral.len()];
            let args =
                cells.iter().map(|&cell| self.code.get(cell)).chain(values.drain(..cells.len())).collect();
            let next = self.apply(lambda, args)?;
            cells.iter().zip(&next).for_each(|(&cell, &value)| self.code.set(cell, value));
            results.extend(next);
        }
        Ok(results)
    }

    fn hist(&mut self, soac: &Soac, histograms: &[Histogram]) -> Result<Vec<Operand>> {
        let bins: Vec<Vec<Cell>> = histograms.iter().map(|it| self.destinations(&it.dests)).collect();
        let (nest, mut indices) = self.begin_rows(soac)?;
        let mut values = indices.split_off(histograms.iter().map(|it| it.shape.len()).sum());
        for (Histogram { shape, operator, .. }, bins) in histograms.iter().zip(&bins) {
            let (indices, values) =
                (take(&mut indices, shape.len()), take(&mut values, operator.neutral.len()));
            self.write_if_inside(bins, shape, &indices, &values, Some(&operator.lambda))?;
        }
        self.code.end_nest(nest);
        Ok(bins.into_iter().flatten().map(|cell| self.code.get(cell)).collect())
    }

    fn scatter(&mut self, soac: &Soac, dests: &[ScatterDest]) -> Result<Vec<Operand>> {
        let cells = self.destinations(&dests.iter().map(|dest| dest.array).collect::<Vec<_>>());
        let (nest, mut indices) = self.begin_rows(soac)?;
        let mut values = indices.split_off(dests.iter().map(|dest| dest.writes * dest.shape.len()).sum());
        for (ScatterDest { shape, writes, .. }, &cell) in dests.iter().zip(&cells) {
            for value in take(&mut values, *writes) {
                self.write_if_inside(&[cell], shape, &take(&mut indices, shape.len()), &[value], None)?;
            }
        }
        self.code.end_nest(nest);
        Ok(cells.into_iter().map(|cell| self.code.get(cell)).collect())
    }

    fn write_if_inside(
        &mut self,
        arrays: &[Cell],
        shape: &[Operand],
        indices: &[Operand],
        values: &[Operand],
        operator: Option<&Lambda>,
    ) -> Result {
        let is_inside = self.are_inside(indices, &self.all(shape));
        let open = self.code.begin_branch();
        self.combine(arrays, indices, values, operator.map(|operator| (operator, &[][..])))?;
        self.code.end_if(open, is_inside);
        Ok(())
    }

    fn flat_map(&mut self, pattern: &[Binding], soac: &Soac) -> Result<Vec<Operand>> {
        let [total, sizes, flags, offsets, results @ ..] = pattern else {
            unreachable!("the program is well typed")
        };
        let is_joined = |result: &Binding| result.ty.shape().first() == Some(&total.name.into());
        let results: Vec<&Binding> = [sizes, flags, offsets].into_iter().chain(results).collect();
        let output = |result: &&Binding| match is_joined(result) {
            true => {
                let empty = self.code.scratch(&self.ty(&result.ty.peel(1).array_of(&[Operand::i64(0)])));
                Some(self.code.cell_with(result.name.base, empty, Holding::Resizable))
            }
            false => self.output(result),
        };
        let outputs: Vec<Option<Cell>> = results.iter().map(output).collect();
        let end = self.code.cell("end", Type::I64, Holding::Owned);

        let (nest, mut rows) = self.begin_rows(soac)?;
        let (start, size) = (self.code.get(end), rows[0]);
        let flags = self.segment_flags(size);
        rows.splice(1..1, [flags, start]);
        for (result, output, row) in itertools::izip!(&results, &outputs, rows) {
            match *output {
                Some(output) if is_joined(result) => self.code.append(output, start, row),
                Some(output) => self.code.write(output, &nest.indices, row),
                None => {}
            }
        }
        let next = self.code.int(BinKind::Add, start, size);
        self.code.set(end, next);
        self.code.end_nest(nest);

        let total = self.code.get(end);
        let finished = |(result, output): (&Binding, Option<Cell>)| match self.filled(result, output) {
            buffer if is_joined(result) => {
                let used = self.code.span(buffer, 0, Operand::i64(0), total);
                self.code.bind(result.name.base, Exp::Index(array(buffer), used))
            }
            stacked => stacked,
        };
        Ok([total].into_iter().chain(results.into_iter().zip(outputs).map(finished)).collect())
    }

    /// Of which only the first is set.
    fn segment_flags(&mut self, size: Operand) -> Operand {
        let unset = self.code.zero(&Type::BOOL.array_of(&[size]));
        self.safe_update(unset, Slice::at(&[Operand::i64(0)], &[size]), Scalar::bool(true).into())
    }
}

fn take(values: &mut Vec<Operand>, count: usize) -> Vec<Operand> {
    values.drain(..count).collect()
}
