//! The C functions of a program's types and entry points. Each hands its arguments to a function of `api.c`.

use std::collections::BTreeMap;
use std::fmt::Display;

use ir::{PrimType, Release, ValueType};
use itertools::Itertools;
use rustc_hash::FxHashSet;

use super::names;
use super::tables::{array, type_pointer};
use super::types::{Api, Elements, Kind, Member, TypeId, Variant};
use crate::c;

pub(super) struct Functions {
    /// One for each of [`Api::types`].
    pub(super) of_types: Vec<OfType>,
    pub(super) of_entries: Vec<String>,
    structs: String,
    prototypes: String,
    bodies: String,
}

/// The names of functions, under the manifest's words for them.
pub(super) type Operations = BTreeMap<&'static str, String>;

#[derive(Default)]
pub(super) struct OfType {
    /// How C spells the type. It ends in a space or a `*`, so a name can follow.
    pub(super) c_type: String,
    /// Those that every array of scalars has, or every opaque type.
    pub(super) basic: Operations,
    /// Those of its kind of opaque type.
    pub(super) special: Operations,
    /// For each field or variant.
    pub(super) of_members: Vec<Operations>,
}

impl Functions {
    pub(super) fn new(api: &Api<'_>) -> Functions {
        let functions = Functions {
            of_types: Vec::new(),
            of_entries: Vec::new(),
            structs: String::new(),
            prototypes: String::new(),
            bodies: String::new(),
        };
        let mut writer = Writer { api, functions, stems: Vec::new(), taken: FxHashSet::default() };
        (0..api.types.len()).for_each(|ty| writer.declare(ty));
        (0..api.types.len()).for_each(|ty| writer.operations(ty));
        writer.functions.prototypes += "\n// Entry points\n";
        (0..api.entries.len()).for_each(|entry| writer.entry(entry));
        writer.functions
    }

    pub(super) fn declarations(&self) -> String {
        self.structs.clone() + &self.prototypes
    }

    pub(super) fn definitions(&self) -> String {
        self.structs.clone() + &self.bodies
    }
}

struct Writer<'a> {
    api: &'a Api<'a>,
    functions: Functions,
    /// What stands for each type in the names of its functions, such as `i32_1d` or `opaque_point`.
    stems: Vec<String>,
    taken: FxHashSet<String>,
}

/// Some parameters of a function, and a C array of them for the runtime.
struct Group {
    params: Vec<String>,
    array: String,
}

impl Writer<'_> {
    fn declare(&mut self, id: TypeId) {
        let ty = &self.api.types[id];
        let stem = match ty.kind {
            Kind::Scalar => ty.name.clone(),
            Kind::ArrayOfScalars(Elements { rank, ty }) => format!("{}_{rank}d", self.api.types[ty].name),
            _ => format!("opaque_{}", names::opaque(&ty.name, self.api.release)),
        };
        let stem = self.unused(stem);
        let c_type = if let Kind::Scalar = ty.kind {
            scalar_type(ty.leaves[0]) + " "
        } else {
            self.functions.structs += &format!("struct futhark_{stem};\n");
            format!("struct futhark_{stem} *")
        };
        self.stems.push(stem);
        self.functions.of_types.push(OfType { c_type, ..OfType::default() });
    }

    fn operations(&mut self, ty: TypeId) {
        let api = self.api;
        let kind = &api.types[ty].kind;
        if let Kind::Scalar = kind {
            return;
        }
        self.functions.prototypes += &format!("\n// {}\n", c::string(&api.types[ty].name));
        let free =
            self.define_for(ty, "free", "int ", [self.param(ty, "value")], "return rt_api_free(ctx, value);");
        let (mut basic, special, of_members) = match kind {
            &Kind::ArrayOfScalars(elements) => {
                (self.array_of_scalars(ty, elements), Operations::new(), Vec::new())
            }
            Kind::Record(fields) => {
                let new = self.constructor(ty, format!("new_{}", self.stems[ty]), 0, fields);
                (self.stored(ty), Operations::from([("new", new)]), self.projections(ty, fields))
            }
            Kind::Sum(variants) => {
                let body = "(void)ctx;\n  return rt_variant_of((const rt_object *)value);";
                let variant = self.define_for(ty, "variant", "int ", [self.const_param(ty, "value")], body);
                (self.stored(ty), Operations::from([("variant", variant)]), self.variants(ty, variants))
            }
            Kind::ArrayOfRecords(elements, fields) => {
                let mut special = self.array_of_opaques(ty, *elements);
                special.insert("zip", self.constructor(ty, format!("zip_{}", self.stems[ty]), 0, fields));
                (self.stored(ty), special, self.projections(ty, fields))
            }
            &Kind::ArrayOfOpaques(elements) => {
                (self.stored(ty), self.array_of_opaques(ty, elements), Vec::new())
            }
            Kind::Scalar | Kind::Closed => (self.stored(ty), Operations::new(), Vec::new()),
        };
        basic.insert("free", free);
        let functions = &mut self.functions.of_types[ty];
        (functions.basic, functions.special, functions.of_members) = (basic, special, of_members);
    }

    fn array_of_scalars(&mut self, ty: TypeId, elements: Elements) -> Operations {
        let mut operations = self.shape_and_index(ty, elements);
        let (scalar, array, shape) =
            (self.param(elements.ty, ""), self.param(ty, ""), integers("dim", elements.rank));
        for (verb, data, borrows) in
            [("new", format!("const {scalar}"), 0), ("new_raw", "unsigned char ".to_owned(), 1)]
        {
            let params = [format!("{data}*data")].into_iter().chain(shape.params.clone());
            let call =
                format!("rt_api_new(ctx, &made, {}, {}, data, {borrows})", type_pointer(ty), shape.array);
            operations.insert(verb, self.define_for(ty, verb, &array, params, returning_made(&array, &call)));
        }
        let params = [self.param(ty, "array"), format!("{scalar}*data")];
        let body = "(void)ctx;\n  return rt_api_values(array, data);";
        operations.insert("values", self.define_for(ty, "values", "int ", params, body));
        let (params, body) = ([self.param(ty, "array")], "(void)ctx;\n  return rt_api_data(array);");
        operations.insert("values_raw", self.define_for(ty, "values_raw", "unsigned char *", params, body));
        operations
    }

    fn array_of_opaques(&mut self, ty: TypeId, elements: Elements) -> Operations {
        let mut operations = self.shape_and_index(ty, elements);
        if self.api.release < Release::V0_25_36 {
            return operations;
        }
        let (shape, indices) = (integers("dim", elements.rank), integers("i", elements.rank));
        let params =
            [self.param(ty, "*out"), self.param(elements.ty, "*elements")].into_iter().chain(shape.params);
        let body =
            misuse(format_args!("rt_api_gather(ctx, out, {}, {}, elements)", type_pointer(ty), shape.array));
        operations.insert("new", self.define_for(ty, "new", "int ", params, body));
        let params =
            [self.param(ty, "array"), self.param(elements.ty, "element")].into_iter().chain(indices.params);
        let element = self.pointer_to(elements.ty, "element");
        let body = misuse(format_args!(
            "rt_api_set(ctx, {}, array, {}, {element})",
            type_pointer(ty),
            indices.array
        ));
        operations.insert("set", self.define_for(ty, "set", "int ", params, body));
        operations
    }

    fn shape_and_index(&mut self, ty: TypeId, elements: Elements) -> Operations {
        let body = "(void)ctx;\n  return rt_api_shape(array);";
        let shape = self.define_for(ty, "shape", "const int64_t *", [self.param(ty, "array")], body);
        let indices = integers("i", elements.rank);
        let params =
            [self.param(elements.ty, "*out"), self.param(ty, "array")].into_iter().chain(indices.params);
        let body =
            misuse(format_args!("rt_api_index(ctx, out, {}, array, {})", type_pointer(ty), indices.array));
        Operations::from([("shape", shape), ("index", self.define_for(ty, "index", "int ", params, body))])
    }

    fn stored(&mut self, ty: TypeId) -> Operations {
        let params = [self.const_param(ty, "value"), "void **bytes".to_owned(), "size_t *size".to_owned()];
        let body = misuse(format_args!("rt_api_store(ctx, {}, value, bytes, size)", type_pointer(ty)));
        let store = self.define_for(ty, "store", "int ", params, body);
        let result = self.param(ty, "");
        let body =
            returning_made(&result, &format!("rt_api_restore(ctx, &made, {}, bytes)", type_pointer(ty)));
        let restore = self.define_for(ty, "restore", &result, ["const void *bytes".to_owned()], body);
        Operations::from([("store", store), ("restore", restore)])
    }

    fn constructor(&mut self, ty: TypeId, name: String, variant: usize, members: &[Member]) -> String {
        let inputs = self.inputs(members.iter().map(|member| (member.ty, member.name.as_str())));
        let body = misuse(format_args!(
            "rt_api_construct(ctx, out, {}, {variant}, {})",
            type_pointer(ty),
            inputs.array
        ));
        self.define(name, "int ", [self.param(ty, "*out")].into_iter().chain(inputs.params), body)
    }

    fn projections(&mut self, ty: TypeId, fields: &[Member]) -> Vec<Operations> {
        let project = |(index, field): (usize, &Member)| {
            let name = format!("project_{}_{}", self.stems[ty], names::member(&field.name));
            let params = [self.param(field.ty, "*out"), self.const_param(ty, "value")];
            let body = misuse(format_args!("rt_api_project(ctx, out, {}, value, {index})", type_pointer(ty)));
            Operations::from([("project", self.define(name, "int ", params, body))])
        };
        fields.iter().enumerate().map(project).collect()
    }

    fn variants(&mut self, ty: TypeId, variants: &[Variant]) -> Vec<Operations> {
        let operations = |(index, variant): (usize, &Variant)| {
            let stem = format!("{}_{}", self.stems[ty], names::member(&variant.name));
            let construct = self.constructor(ty, format!("new_{stem}"), index, &variant.payloads);
            let outputs = self.outputs(variant.payloads.iter().map(|payload| payload.ty));
            let body = misuse(format_args!(
                "rt_api_destruct(ctx, {}, {}, value, {index})",
                outputs.array,
                type_pointer(ty)
            ));
            let params = outputs.params.into_iter().chain([self.const_param(ty, "value")]);
            let destruct = self.define(format!("destruct_{stem}"), "int ", params, body);
            Operations::from([("construct", construct), ("destruct", destruct)])
        };
        variants.iter().enumerate().map(operations).collect()
    }

    fn entry(&mut self, index: usize) {
        let entry = &self.api.entries[index];
        let outputs = self.outputs(entry.outputs.iter().map(|port| port.ty));
        let inputs = entry.inputs.iter().zip(&entry.header.params);
        let inputs = self.inputs(inputs.map(|(port, param)| (port.ty, param.name.as_str())));
        let body = format!("return rt_api_call(ctx, {index}, {}, {});", outputs.array, inputs.array);
        let name = format!("entry_{}", names::entry(&entry.header.name));
        let name = self.define(name, "int ", outputs.params.into_iter().chain(inputs.params), body);
        self.functions.of_entries.push(name);
    }

    /// Their names only help a reader. The numbers keep them apart, and from the words of C.
    fn inputs<'n>(&self, values: impl Iterator<Item = (TypeId, &'n str)>) -> Group {
        let (params, pointers): (Vec<_>, Vec<_>) = values
            .enumerate()
            .map(|(index, (ty, name))| {
                let name = format!("in{index}_{}", loops::code::stem(name));
                (self.const_param(ty, &name), self.pointer_to(ty, &name))
            })
            .unzip();
        Group { params, array: array("const void *", pointers) }
    }

    fn outputs(&self, types: impl Iterator<Item = TypeId>) -> Group {
        let params =
            types.enumerate().map(|(index, ty)| self.param(ty, &format!("*out{index}"))).collect_vec();
        Group { array: array("void *", (0..params.len()).map(|index| format!("out{index}"))), params }
    }

    fn param(&self, ty: TypeId, declarator: &str) -> String {
        self.functions.of_types[ty].c_type.clone() + declarator
    }

    fn const_param(&self, ty: TypeId, name: &str) -> String {
        format!("const {}", self.param(ty, name))
    }

    fn pointer_to(&self, ty: TypeId, name: &str) -> String {
        if let Kind::Scalar = self.api.types[ty].kind { format!("&{name}") } else { name.to_owned() }
    }

    fn define_for(
        &mut self,
        ty: TypeId,
        verb: &str,
        result: &str,
        params: impl IntoIterator<Item = String>,
        body: impl Display,
    ) -> String {
        self.define(format!("{verb}_{}", self.stems[ty]), result, params, body)
    }

    /// Gives the whole name of the function.
    fn define(
        &mut self,
        name: String,
        result: &str,
        params: impl IntoIterator<Item = String>,
        body: impl Display,
    ) -> String {
        let name = format!("futhark_{}", self.unused(name));
        let params = ["struct futhark_context *ctx".to_owned()].into_iter().chain(params).join(", ");
        self.functions.prototypes += &format!("{result}{name}({params});\n");
        self.functions.bodies += &format!("\n{result}{name}({params}) {{\n  {body}\n}}\n");
        name
    }

    /// Two names of a program can have one spelling in C, as the types `m.t` and `m_t` have.
    fn unused(&mut self, name: String) -> String {
        let (mut unused, mut number) = (name.clone(), 1);
        while !self.taken.insert(unused.clone()) {
            number += 1;
            unused = format!("{name}_{number}");
        }
        unused
    }
}

fn scalar_type(ty: ValueType) -> String {
    match ty.element {
        PrimType::Bool | PrimType::Unit => "bool".to_owned(),
        PrimType::F16 => "uint16_t".to_owned(),
        PrimType::F32 => "float".to_owned(),
        PrimType::F64 => "double".to_owned(),
        integer => format!("{}int{}_t", if ty.unsigned { "u" } else { "" }, integer.bit_width()),
    }
}

fn integers(stem: &str, count: usize) -> Group {
    let names = (0..count).map(|index| format!("{stem}{index}"));
    Group {
        params: names.clone().map(|name| format!("int64_t {name}")).collect(),
        array: array("i64", names),
    }
}

fn misuse(call: impl Display) -> String {
    format!("return rt_api_misuse({call});")
}

/// The body of a function that returns what the call puts in `made`, and so null if that fails.
fn returning_made(c_type: &str, call: &str) -> String {
    format!("{c_type}made = NULL;\n  {call};\n  return made;")
}
