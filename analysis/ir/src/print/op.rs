//! SOACs, kernels and memory operations.

use super::Printer;
use crate::*;

impl Printer {
    pub(super) fn op(&mut self, op: &Op) {
        let keyword = op.keyword();
        match op {
            Op::Soac(soac) => self.soac(soac),
            Op::Derivative(Derivative { shape, args, seeds, lambda, .. }) => {
                self.put(keyword);
                self.arguments(|p| {
                    if let Some(shape) = shape {
                        p.shape(shape);
                        p.comma_line();
                    }
                    p.join([args, seeds], Printer::comma_line, |p, operands| p.operands(operands));
                    p.next_lambda(lambda);
                });
            }
            Op::WithVjp { args, lambda, adjoint } => {
                self.put(keyword);
                self.arguments(|p| {
                    p.operands(args);
                    p.next_lambda(lambda);
                    p.next_lambda(adjoint);
                });
            }
            Op::Kernel(kernel) => self.kernel(kernel),
            Op::Par { parallel, sequential } => {
                self.join([("par ", parallel), ("seq ", sequential)], Printer::line, |p, (word, kernel)| {
                    p.put(word);
                    p.block(|p| p.kernel(kernel));
                });
            }
            Op::Gpu { returns, body } => {
                self.between("gpu : ", " ", |p| p.tuple(returns, Printer::ty));
                self.block(|p| p.body(body));
            }
            Op::Size(SizeOp::Get(name, class)) => {
                self.call(keyword, &[&|p| p.show(name), &|p| p.size_class(class)])
            }
            Op::Size(SizeOp::GetMax(class)) => self.call(keyword, &[&|p| p.size_class(class)]),
            Op::Size(SizeOp::Compare(name, class, x)) => {
                self.call(keyword, &[&|p| p.show(name), &|p| p.size_class(class)]);
                self.put(" <= ");
                self.operand(x);
            }
            Op::Size(SizeOp::NumBlocks { width, max, block_size }) => {
                self.call(keyword, &[&|p| p.operand(width), &|p| p.show(max), &|p| p.operand(block_size)]);
            }
            Op::Alloc { bytes, space: Space::Default } => self.call(keyword, &[&|p| p.operand(bytes)]),
            Op::Alloc { bytes, space } => self.call(keyword, &[&|p| p.operand(bytes), &|p| p.space(space)]),
            Op::EnsureDirect(array) => self.call(keyword, &[&|p| p.name(array)]),
        }
    }

    fn operands(&mut self, operands: &[Operand]) {
        self.between("{", "}", |p| p.commas(operands, Printer::operand));
    }

    fn next_lambda(&mut self, lambda: &Lambda) {
        self.comma_line();
        self.lambda(lambda);
    }

    fn operator_lambda(&mut self, operator: &Operator) {
        self.put(if operator.commutative { "commutative " } else { "" });
        self.lambda(&operator.lambda);
    }

    /// The next argument: a list whose items each start a line, but do not line up with the first.
    fn next_list<T>(&mut self, items: &[T], f: impl FnMut(&mut Printer, &T)) {
        self.comma_line();
        self.between("{", "}", |p| p.join(items, Printer::comma_line, f));
    }

    fn soac(&mut self, soac: &Soac) {
        let keyword = soac.keyword();
        self.put(keyword);
        // In 0.25, `hist` alone does not align its arguments.
        let aligned = keyword != "hist" || self.dialect.has(Form::PostLambda);
        let arguments = |p: &mut Printer| {
            p.operand(&soac.width);
            p.comma_line();
            p.tuple(&soac.arrays, Printer::name);
            match &soac.kind {
                SoacKind::Screma { .. } | SoacKind::FlatMap => {}
                SoacKind::Hist(histograms) => p.next_list(histograms, |p, histogram| {
                    p.histogram_start(histogram, |p| p.put(", "));
                    p.next_lambda(&histogram.operator.lambda);
                }),
                SoacKind::Scatter(dests) => {
                    p.comma_line();
                    p.commas(dests, |p, dest| {
                        p.call(
                            "",
                            &[&|p| p.shape(&dest.shape), &|p| p.show(dest.writes), &|p| p.name(&dest.array)],
                        );
                    });
                }
                SoacKind::Stream { inits } => {
                    p.comma_line();
                    p.tuple(inits, Printer::operand);
                }
            }
            p.next_lambda(&soac.lambda);
            if let SoacKind::Screma { scans, reductions, post } = &soac.kind {
                for operators in
                    [scans, reductions].into_iter().filter(|list| keyword == "screma" || !list.is_empty())
                {
                    p.next_list(operators, |p, operator| {
                        p.operator_lambda(operator);
                        p.comma_line();
                        p.operands(&operator.neutral);
                    });
                }
                post.iter().for_each(|post| p.next_lambda(post));
            }
        };
        if aligned { self.arguments(arguments) } else { self.between("(", ")", arguments) }
    }

    fn histogram_start(&mut self, histogram: &Histogram, before_dests: fn(&mut Printer)) {
        self.shape(&histogram.shape);
        self.put(", ");
        self.operand(&histogram.race_factor);
        before_dests(self);
        self.between("{", "}", |p| p.commas(&histogram.dests, Printer::name));
        self.comma_line();
        self.operands(&histogram.operator.neutral);
    }

    fn kernel(&mut self, kernel: &Kernel) {
        let is_map = kernel.kind == KernelKind::Map;
        let operators_last = self.dialect.has(Form::OperatorsAfterBody);
        self.put(kernel.keyword());
        self.between("(", ")", |p| p.level(&kernel.level));
        self.line();
        self.mark(kernel.flat_index.name.part);
        self.arguments(|p| {
            p.commas(kernel.indices.iter().zip(&kernel.sizes), |p, (index, size)| {
                p.align(|p| {
                    p.name(&index.name);
                    p.put(" < ");
                    p.operand(size);
                });
            });
        });
        self.between(" (~", ")", |p| p.name(&kernel.flat_index.name));
        if !operators_last {
            self.kernel_operators(&kernel.kind);
        }
        if is_map {
            self.put(" ")
        } else {
            self.line()
        }
        self.between(": ", " ", |p| p.tuple(&kernel.returns, Printer::ty));
        self.block(|p| {
            p.join(&kernel.body.stms, Printer::line, |p, stm| p.stm(stm));
            p.line();
            p.kernel_results(&kernel.body);
        });
        if operators_last {
            self.kernel_operators(&kernel.kind);
        }
        if let KernelKind::Scan(_, Some(post)) = &kernel.kind {
            self.line();
            self.lambda(post);
        }
    }

    fn kernel_operators(&mut self, kind: &KernelKind) {
        let rest = |p: &mut Printer, operator: &Operator| {
            p.comma_line();
            p.shape(&operator.shape);
            p.comma_line();
            p.operator_lambda(operator);
        };
        if *kind == KernelKind::Map {
            return;
        }
        self.line();
        self.between("(", ")", |p| match kind {
            KernelKind::Map => {}
            KernelKind::Reduce(operators) | KernelKind::Scan(operators, _) => {
                p.join(operators, Printer::comma_line, |p, operator| {
                    p.operands(&operator.neutral);
                    rest(p, operator);
                });
            }
            KernelKind::Hist(histograms) => p.join(histograms, Printer::comma_line, |p, histogram| {
                p.histogram_start(histogram, Printer::comma_line);
                rest(p, &histogram.operator);
            }),
        });
    }

    fn level(&mut self, level: &Level) {
        self.put(match level.kind {
            LevelKind::Multicore => return,
            LevelKind::Thread => "thread; ",
            LevelKind::Block => "block; ",
            LevelKind::InBlock => "inblock; ",
        });
        match &level.virtualisation {
            Virtualisation::None => {}
            Virtualisation::Full(dims) => self.between("full [", "]", |p| p.commas(dims, Printer::show)),
            Virtualisation::Virtualise => self.put("virtualise"),
        }
        self.put(if level.kind == LevelKind::InBlock { "" } else { "; " });
        if let Some([blocks, block_size]) = &level.grid {
            self.between("grid=", "; blocksize=", |p| p.operand(blocks));
            self.operand(block_size);
        }
    }

    pub(super) fn kernel_results(&mut self, body: &Body) {
        self.mark(body.part);
        self.put("return ");
        self.tall_tuple(&body.results, Printer::result);
    }

    pub(super) fn result(&mut self, result: &BodyResult) {
        if !result.certs.is_empty() {
            self.certs(&result.certs);
            self.put(" ");
        }
        match &result.kind {
            ResultKind::Plain | ResultKind::Write(_) => {}
            ResultKind::Returns(Manifestation::Default) => self.put("returns "),
            ResultKind::Returns(Manifestation::Manifest) => self.put("returns (manifest) "),
            ResultKind::Returns(Manifestation::Private) => self.put("returns (private) "),
            ResultKind::Tile(dims) => self.between("tile(", ") ", |p| {
                p.commas(dims, |p, dim| p.join(dim, |p| p.put(" / "), Printer::operand));
            }),
            ResultKind::RegisterTile(dims) => self.between("blkreg_tile(", ") ", |p| {
                p.commas(dims, |p, [size, tiles @ ..]| {
                    p.operand(size);
                    p.between(" / (", ")", |p| p.join(tiles, |p| p.put(" * "), Printer::operand));
                });
            }),
        }
        self.operand(&result.value);
        if let ResultKind::Write(writes) = &result.kind {
            self.line();
            self.put("with ");
            self.arguments(|p| {
                p.commas(writes, |p, (slice, value)| {
                    p.slice(slice);
                    p.put(" = ");
                    p.operand(value);
                });
            });
        }
    }

    fn size_class(&mut self, class: &SizeClass) {
        match class {
            SizeClass::Named(name) => self.show(name),
            SizeClass::Bespoke(name, default) => self.show(format_args!("bespoke({name}, {default})")),
            SizeClass::Threshold { default, path } => {
                self.between("threshold(", ", ", |p| match default {
                    Some(default) => p.show(default),
                    None => p.put("def"),
                });
                self.join(path, |p| p.put(" "), Printer::show);
                self.put(")");
            }
        }
    }
}
