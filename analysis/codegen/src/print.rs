//! The file: functions, and the tables through which the runtime finds entry points and parameters.

mod instructions;
mod outlined;

use std::fmt::Display;

use itertools::Itertools;
use loops::code::{
    Atom, Block, Class, Entry, Function, Home, Index, Names, Place, Port, Program, Reference, Var, Width,
};

use crate::Lines;
use crate::c::{self, Code};

pub(crate) fn program(program: &Program, lines: Option<&Lines>) -> String {
    let (file, code, function) = Default::default();
    let mut printer =
        Printer { program, lines, names: Names::new(program), file, code, function, serial: 0, strips: None };
    printer.file.line("#include \"runtime.h\"\n#include \"lanes.h\"\n");
    if let Some(lines) = lines {
        printer.file.line(format_args!("#line 1 {}", c::string(&lines.path)));
        printer.code.origin = Some(1);
    }
    program.functions.iter().for_each(|function| printer.file.line(printer.head(function) + ";"));
    for (ty, name) in printer.parts_of(&program.globals) {
        printer.file.line(format_args!("static {ty}{name};"));
    }
    for function in &program.constants {
        printer.function(function, format_args!("void rt_{}(void)", function.name), Vec::new(), Vec::new());
    }
    for function in &program.functions {
        let stores =
            printer.parts_of(&function.results).into_iter().map(|(_, name)| format!("*{name}_out = {name};"));
        printer.function(function, printer.head(function), Vec::new(), stores.collect());
    }
    program.entries.iter().for_each(|entry| printer.wrapper(entry));
    printer.entry_table();
    printer.parameter_table();
    printer.file.into_text()
}

struct Printer<'a> {
    program: &'a Program,
    lines: Option<&'a Lines>,
    names: Names,
    /// What is finished.
    file: Code,
    /// The function being printed. What it needs can still be put before it, at the end of `file`.
    code: Code,
    function: String,
    /// Of the latest label, or function within a function.
    serial: usize,
    /// In a block with lanes, their width and the number of the label after it.
    strips: Option<(Width, usize)>,
}

/// A C variable: the start of its declaration, and its name.
type Part = (String, String);

/// The `rt_type` with this name in the value format.
fn runtime_type(name: &str) -> String {
    format!("RT_{}", name.to_uppercase())
}

impl Printer<'_> {
    /// Results are stored through pointers, which come first.
    fn head(&self, function: &Function) -> String {
        let results =
            self.parts_of(&function.results).into_iter().map(|(ty, name)| format!("{ty}*{name}_out"));
        let list = results
            .chain(self.parts_of(&function.params).into_iter().map(|(ty, name)| ty + &name))
            .join(", ");
        format!("static void {}({})", function.name, if list.is_empty() { "void" } else { &list })
    }

    fn function(&mut self, function: &Function, head: impl Display, first: Vec<String>, last: Vec<String>) {
        self.function.clone_from(&function.name);
        self.attribute_to(function.origin);
        self.code.blank_line();
        self.code.open(head);
        first.iter().for_each(|line| self.code.line(line));
        function.results.iter().for_each(|&result| self.declare(result));
        self.block(&function.body);
        last.iter().for_each(|line| self.code.line(line));
        self.code.close();
        let next = self.code.top_level();
        self.file.append(std::mem::replace(&mut self.code, next));
    }

    fn wrapper(&mut self, entry: &Entry) {
        let fields = |list: &str, ports: &[Port]| -> Vec<(Part, String)> {
            let of_port = |(position, port): (usize, &Port)| {
                let own = match port.value.class {
                    Class::Pointer(_) => vec!["data".to_owned(), "block".to_owned()],
                    _ => vec![format!("scalar.{}", c::type_name(port.value.ty))],
                };
                let fields = own
                    .into_iter()
                    .chain((0..port.shape.len()).map(|dimension| format!("shape[{dimension}]")));
                let parts = self.parts_of(&[&[port.value], &port.shape[..]].concat());
                parts.into_iter().zip(fields.map(|field| format!("{list}[{position}].{field}"))).collect_vec()
            };
            ports.iter().enumerate().flat_map(of_port).collect()
        };
        let loads = fields("inputs", &entry.inputs)
            .into_iter()
            .map(|((ty, name), field)| format!("{ty}{name} = {field};"));
        let stores = fields("outputs", &entry.outputs)
            .into_iter()
            .map(|((_, name), field)| format!("{field} = {name};"));
        let head = format!("static void {}(const rt_value *inputs, rt_value *outputs)", entry.function.name);
        self.function(&entry.function, head, loads.collect(), stores.collect());
    }

    fn entry_table(&mut self) {
        let file = &mut self.file;
        let ports = |file: &mut Code, ports: &[Port]| {
            for Port { description, is_consumed, .. } in ports {
                let (name, ty) = (c::string(&description.path), runtime_type(&description.ty.element_name()));
                file.line(format_args!(
                    "{{{name}, {ty}, {}, {}}},",
                    description.ty.rank,
                    u8::from(*is_consumed)
                ));
            }
        };
        file.blank_line();
        file.open("const rt_entry rt_entries[] =");
        for entry in &self.program.entries {
            file.open(format_args!(
                "{{{}, {}, (const rt_port[])",
                c::string(&entry.name),
                entry.function.name
            ));
            ports(file, &entry.inputs);
            file.line("{0}}, (const rt_port[]) {");
            ports(file, &entry.outputs);
            file.line("{0}}");
            file.close_with("},");
        }
        file.line("{0}");
        file.close_with("};\n");
    }

    fn parameter_table(&mut self) {
        self.file.open("rt_param rt_params[] =");
        for (param, default) in &self.program.params {
            let [name, short_name, class] =
                [&param.to_string(), param.name.as_str(), param.class].map(c::string);
            self.file.line(format_args!("{{{name}, {short_name}, {class}, {default}, 0}},"));
        }
        self.file.line("{0}");
        self.file.close_with("};");
    }

    fn block(&mut self, block: &Block) {
        let outer = self.code.origin;
        for instr in block {
            self.attribute_to(instr.origin);
            self.instruction(&instr.kind);
            self.code.origin = outer;
        }
    }

    /// Makes further code come from this statement or function, if its line is known.
    fn attribute_to(&mut self, owner: Option<ir::OwnerId>) {
        let line = self.lines.zip(owner).and_then(|(lines, owner)| lines.of.get(&owner));
        self.code.origin = line.copied().or(self.code.origin);
    }

    fn declare(&mut self, var: Var) {
        // Idle lanes keep what they have.
        let start = if var.class == Class::Lanes { " = {0}" } else { "" };
        self.parts_of(&[var])
            .iter()
            .for_each(|(ty, name)| self.code.line(format_args!("{ty}{name}{start};")));
    }

    /// A shared pointer comes with its block.
    fn parts_of(&self, vars: &[Var]) -> Vec<Part> {
        let parts = |&var: &Var| {
            let block = (var.home() == Some(Home::Shared)).then(|| ("void *".to_owned(), self.block_of(var)));
            std::iter::once((self.type_of(var), self.names.of(var).to_owned())).chain(block)
        };
        vars.iter().flat_map(parts).collect()
    }

    /// The start of a declaration.
    fn type_of(&self, var: Var) -> String {
        match var.class {
            Class::Scalar => format!("{} ", c::type_name(var.ty)),
            Class::Lanes => format!("{} ", crate::lanes::type_name(var.ty)),
            Class::Pointer(Home::Static) => format!("const {} *", c::type_name(var.ty)),
            Class::Pointer(_) => format!("{} *", c::type_name(var.ty)),
        }
    }

    /// The block that keeps the memory alive. The null block needs no reference.
    fn block_of(&self, pointer: Var) -> String {
        match pointer.home() {
            Some(Home::Heap) => self.names.of(pointer).to_owned(),
            Some(Home::Shared) => format!("{}_block", self.names.of(pointer)),
            Some(Home::Stack | Home::Static) | None => "0".to_owned(),
        }
    }

    /// Its address and its block.
    fn reference(&self, Reference { first, is_counted }: &Reference) -> [String; 2] {
        [self.address(first), if *is_counted { self.block_of(first.pointer) } else { "0".to_owned() }]
    }

    fn atom(&self, atom: Atom) -> c::Atom {
        match atom {
            Atom::Const(value) => c::Atom::Const(value),
            Atom::Var(var) => c::Atom::Var(self.names.of(var).to_owned(), var.ty),
        }
    }

    fn index(&self, index: &Index) -> String {
        index.spell(|number| self.atom(number.into()).to_string(), |var| self.names.of(var).to_owned())
    }

    fn element(&self, place: &Place) -> String {
        format!("{}[{}]", self.names.of(place.pointer), self.index(&place.index))
    }

    fn address(&self, Place { pointer, index }: &Place) -> String {
        let is_constant = pointer.home() == Some(Home::Static);
        let cast = if is_constant { format!("({} *)", c::type_name(pointer.ty)) } else { String::new() };
        let offset = if index.is(0) { String::new() } else { format!(" + ({})", self.index(index)) };
        format!("{cast}{}{offset}", self.names.of(*pointer))
    }
}
