//! Whole programs: constants, helper functions, calls, the entry point and its inputs.

use std::sync::Arc;

use eval::Value;
use ir::*;

use crate::NEEDED;
use crate::focus::Focus;
use crate::generator::Generator;

const MAX_INPUT_SIZE: i64 = 4;

impl Generator {
    /// The program, and the parameters of its entry point that are not sizes.
    pub(crate) fn program(&mut self) -> (Program, Vec<Binding>) {
        let outer = self.builder.open();
        if self.one_in(3) {
            self.statements(1..=3);
        }
        let consts = self.builder.close(outer);
        self.disown_all();
        let mut functions = self.several(0..=2, Self::helper);
        let (main, params, types) = self.main();
        functions.push(main);
        let (dialect, next) = (self.builder.dialect, self.builder.tags.next_tag());
        let name_source = dialect.has(Form::NameSource).then_some(NameSource {
            id: OwnerId::NONE,
            next,
            part: Part::WHOLE,
        });
        (
            Program { name_source, types: Some(types), consts, pasted_results: None, functions, dialect },
            params,
        )
    }

    pub(crate) fn inputs(&mut self, params: &[Binding]) -> Vec<Value> {
        let mut sizes = TagMap::default();
        let mut input = |param: &Binding| {
            let mut size = |size: &Operand| match size.as_var() {
                Some(name) => {
                    *sizes.entry(name.tag).or_insert_with(|| self.choose(&[0, 1, 2, 3, 3, MAX_INPUT_SIZE]))
                }
                None => size.as_int().expect("a size is a variable or a constant"),
            };
            let shape: Vec<usize> = param.ty.shape().iter().map(|it| size(it) as usize).collect();
            let ty = value_type(&param.ty);
            let elements = (0..shape.iter().product()).map(|_| self.constant(ty.element).bits()).collect();
            Value { ty, shape, elements }
        };
        params.iter().map(&mut input).collect()
    }

    pub(crate) fn call(&mut self) {
        let Some(&function) = self.rng.choice(&self.helpers) else { return };
        let signature = self.builder.signature(function).expect("helpers are declared").clone();
        let (size, others) = (self.size(), &signature.params[1..]);
        let actual = |it: Operand| if it == signature.params[0].name.into() { size } else { it };
        let types: Vec<Type> =
            others.iter().map(|it| Type { unique: it.ty.unique, ..it.ty.map_sizes(&actual) }).collect();
        let args = [vec![size], self.arguments(&types)].concat();
        let mut roots = self.roots_of(args.iter().copied());
        roots.retain(|root| !self.consumed.contains(root));
        roots.push(self.shared_root());
        let mut call = self.builder.call(function, &args).expect("the arguments fit");
        // The signature says what is consumed, so other compilers write no stars.
        if let Exp::Apply(apply) = &mut call
            && self.one_in(3)
        {
            apply.args.iter_mut().for_each(|arg| arg.starred = false);
        }
        self.offer_all(call, &roots);
    }

    /// Its first parameter is its only size.
    fn helper(&mut self) -> Arc<Function> {
        let name = format!("{}_helper_{}", self.entry, self.helpers.len()).into();
        let (function, _) = self.function(name, 1, |this| {
            let argument = this.pick(Type::is_array).filter(|_| this.one_in(3));
            this.statements(1..=5);
            let own = this.several(1..=2, |this| this.pick(|_| true)).into_iter().flatten();
            own.chain(argument.filter(|&it| this.is_live(it))).collect()
        });
        self.builder.declare_function(function.signature.clone());
        self.helpers.push(name);
        let attrs = self.one_in(3).then(|| Attr::Name("noinline".into())).into_iter().collect();
        Arc::new(Function { attrs, ..function })
    }

    fn main(&mut self) -> (Arc<Function>, Vec<Binding>, Vec<Arc<OpaqueTypeDef>>) {
        let sizes = self.rng.usize(1..=2);
        let mut unplaced_cert = None;
        let (mut function, hidden_results) =
            self.function(format!("entry_{}", self.entry).into(), sizes, |this| {
                let first = this.pool.len();
                this.statements(2..=16);
                if this.focus == Focus::SmallArrays {
                    this.leave_only_elements(first);
                }
                let may_fail = !this.is_smooth && this.one_in(3);
                let condition = if may_fail { this.condition() } else { Scalar::bool(true).into() };
                let cert = this.assert(condition, NEEDED);
                let certified = this.certify_next(cert);
                let certified = certified.into_iter().rfind(|name| this.pool.contains(name));
                unplaced_cert = certified.is_none().then_some(cert);
                let own = this.pool[first..].to_vec();
                let share = if this.is_smooth { 1 } else { this.rng.usize(1..=5) };
                let mut results: Vec<Name> =
                    own.into_iter().filter(|&it| this.is_live(it) && this.one_in(share)).collect();
                results.extend(certified.or_else(|| this.pick(|_| true)));
                results
            });
        function.body.results.last_mut().expect("a size is always live").certs.extend(unplaced_cert);
        let mut params = function.signature.params[sizes..].to_vec();
        let unit = OpaqueTypeDef {
            id: OwnerId::NONE,
            name: format!("{}_unit", self.entry).into(),
            ty: OpaqueType::Record(Vec::new()),
        };
        let field = |name: String, ty: &Type| Field { name: name.into(), ty: entry_type(ty, &unit) };
        let results = function.signature.returns[hidden_results..].iter().enumerate();
        let results: Vec<Field> =
            results.map(|(index, result)| field(index.to_string(), &result.ty)).collect();
        let results_in_braces = !self.builder.dialect.has(Form::SingleEntryResult);
        let (results, mut types) = if results_in_braces {
            (results.into_iter().map(|result| result.ty).collect(), Vec::new())
        } else {
            let name = format!("{}_results", self.entry);
            let record = OpaqueTypeDef {
                id: OwnerId::NONE,
                name: name.as_str().into(),
                ty: OpaqueType::Record(results),
            };
            let kind = EntryTypeKind::Opaque(name.into());
            (vec![EntryType { kind, unique: false, part: Part::WHOLE }], vec![Arc::new(record)])
        };
        function.entry = Some(EntryPoint {
            name: self.entry.as_str().into(),
            part: Part::WHOLE,
            params: params.iter().map(|param| field(param.name.to_string(), &param.ty)).collect(),
            results,
            results_in_braces,
            doc: None,
        });
        params.retain(|param| param.ty != Type::UNIT);
        types.push(Arc::new(unit));
        (Arc::new(function), params, types)
    }

    /// An array that is a result stays whole, so those from `first` on make way for some of their elements.
    fn leave_only_elements(&mut self, first: usize) {
        let mut arrays = self.pool[first..].to_vec();
        arrays.retain(|&name| self.builder.type_of(name).is_array() && self.is_live(name));
        for &array in arrays.iter().chain(&arrays) {
            self.read(array, self.builder.type_of(array).rank());
        }
        self.pool.retain(|name| !arrays.contains(name));
    }

    /// Also returns how many sizes come before the results that `fill` chooses.
    fn function(
        &mut self,
        name: Symbol,
        sizes: usize,
        fill: impl FnOnce(&mut Self) -> Vec<Name>,
    ) -> (Function, usize) {
        let constants = self.roots_of(self.pool.iter().map(|&name| name.into()));
        let (mut params, mut results, mut hidden) = (Vec::new(), Vec::new(), Vec::new());
        let body = self.body(|this| {
            // A function's own body is not nested in anything.
            this.depth -= 1;
            params = this.params(sizes);
            for result in fill(this) {
                let is_constant = this.roots_of([result.into()]).iter().any(|root| constants.contains(root));
                results.push(if is_constant { this.private("copy", Exp::copy(result)) } else { result });
            }
            for size in results.iter().flat_map(|&result| this.builder.type_of(result).shape().to_vec()) {
                let is_param = params.iter().any(|param| size == param.name.into());
                if size.as_var().is_some() && !is_param && !hidden.contains(&size) {
                    hidden.push(size);
                }
            }
            this.depth += 1;
            hidden.iter().copied().chain(results.iter().map(|&result| result.into())).collect()
        });
        let hide = |size: Operand| {
            hidden
                .iter()
                .position(|&it| it == size)
                .map_or(size, |index| Operand::Ext(index as u32, Part::WHOLE))
        };
        let types: Vec<Type> =
            body.values().map(|value| self.builder.type_of(value).map_sizes(&hide)).collect();
        let borrowed =
            (0..params.len()).filter(|&index| params[index].ty.is_array() && !params[index].ty.unique);
        let param_aliases: Vec<usize> = borrowed.collect();
        let result_aliases: Vec<usize> = (0..types.len()).filter(|&index| types[index].is_array()).collect();
        let with_aliases = |ty: Type| match ty.is_array() {
            true => ReturnType {
                ty,
                param_aliases: param_aliases.clone(),
                result_aliases: result_aliases.clone(),
            },
            false => ty.into(),
        };
        let returns = types.into_iter().map(with_aliases).collect();
        let signature = Arc::new(Signature { name, name_part: Part::WHOLE, params, returns });
        (
            Function { id: OwnerId::NONE, attrs: Vec::new(), entry: None, signature, body, broken: false },
            hidden.len(),
        )
    }

    /// The sizes, an array for each of them, and some more values.
    fn params(&mut self, sizes: usize) -> Vec<Binding> {
        let mut params = self.several(sizes..=sizes, |this| this.builder.binding("n", Type::I64));
        params.iter().for_each(|size| self.admit_size(size.name, MAX_INPUT_SIZE));
        let sizes: Vec<Operand> = params.iter().map(|size| size.name.into()).collect();
        let choices = [&sizes[..], &[Operand::i64(2), Operand::i64(3)]].concat();
        let mut shapes: Vec<Vec<Operand>> = sizes.iter().map(|&size| vec![size]).collect();
        shapes.extend(self.several(0..=2, |this| this.several(1..=2, |this| this.choose(&choices))));
        shapes.extend(self.several(1..=3, |_| Vec::new()));
        for shape in shapes {
            let unique = !shape.is_empty() && self.one_in(3);
            let ty = Type { unique, ..Type::array(self.prim_type(), shape) };
            params.push(self.param(ty));
        }
        if self.one_in(4) {
            let unit = self.builder.binding("nothing", Type::UNIT);
            params.insert(self.rng.usize(sizes.len()..=params.len()), unit);
        }
        params
    }
}

fn value_type(ty: &Type) -> ValueType {
    ValueType { element: ty.element().expect("it is a scalar or an array"), unsigned: false, rank: ty.rank() }
}

/// `unit` is the type that stands for `()`.
fn entry_type(ty: &Type, unit: &OpaqueTypeDef) -> EntryType {
    let kind = if *ty == Type::UNIT {
        EntryTypeKind::Opaque(unit.name.clone())
    } else {
        EntryTypeKind::Value(value_type(ty))
    };
    EntryType { kind, unique: ty.unique, part: Part::WHOLE }
}
