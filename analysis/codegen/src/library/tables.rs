//! The tables from which the runtime learns a program's types and signatures. `tables.h` describes them.

use ir::ValueType;
use itertools::Itertools;

use super::types::{Api, ApiType, Entry, Kind, Member, Port, TypeId};
use crate::c;

pub(super) fn text(api: &Api<'_>) -> String {
    let types = api.types.iter().map(|ty| format!("  {},\n", describe_type(ty))).join("");
    let signatures = api.entries.iter().map(|entry| format!("  {},\n", signature(entry))).join("");
    format!(
        "const rt_api_type rt_api_types[] = {{\n{types}  {{0}}\n}};\n\n\
         const rt_signature rt_signatures[] = {{\n{signatures}}};\n"
    )
}

pub(super) fn type_pointer(ty: TypeId) -> String {
    format!("&rt_api_types[{ty}]")
}

/// C has no empty arrays, so a null pointer stands for one.
pub(super) fn array(element: &str, items: impl IntoIterator<Item = String>) -> String {
    let items = items.into_iter().join(", ");
    if items.is_empty() { "0".to_owned() } else { format!("({element}[]){{{items}}}") }
}

fn counted(element: &str, items: impl ExactSizeIterator<Item = String>) -> String {
    format!("{}, {}", items.len(), array(element, items))
}

fn describe_type(ty: &ApiType) -> String {
    let (kind, variants) = match &ty.kind {
        Kind::Scalar => ("RT_PRIMITIVE", Vec::new()),
        Kind::ArrayOfScalars(_) | Kind::ArrayOfOpaques(_) => ("RT_ARRAY", Vec::new()),
        Kind::ArrayOfRecords(_, fields) => ("RT_ARRAY", vec![variant("", fields)]),
        Kind::Record(fields) => ("RT_RECORD", vec![variant("", fields)]),
        Kind::Sum(variants) => {
            ("RT_SUM", variants.iter().map(|each| variant(&each.name, &each.payloads)).collect())
        }
        Kind::Closed => ("RT_OPAQUE", Vec::new()),
    };
    let elements =
        ty.kind.elements().map(|elements| format!("{}, {}", elements.rank, type_pointer(elements.ty)));
    format!(
        "{{{}, {kind}, {}, {}, {}}}",
        c::string(&ty.name),
        counted("const rt_leaf", ty.leaves.iter().map(leaf)),
        counted("const rt_variant", variants.into_iter()),
        elements.as_deref().unwrap_or("0, 0"),
    )
}

fn leaf(ty: &ValueType) -> String {
    format!("{{RT_{}, {}}}", ty.element_name().to_uppercase(), ty.rank)
}

fn variant(name: &str, members: &[Member]) -> String {
    let member = |member: &Member| {
        let positions = array("const int", member.positions.iter().map(ToString::to_string));
        format!("{{{}, {}, {positions}}}", c::string(&member.name), type_pointer(member.ty))
    };
    format!("{{{}, {}}}", c::string(name), counted("const rt_member", members.iter().map(member)))
}

fn signature(entry: &Entry<'_>) -> String {
    let port = |port: &Port| format!("{{{}, {}}}", type_pointer(port.ty), u8::from(port.unique));
    let [inputs, outputs] =
        [&entry.inputs, &entry.outputs].map(|ports| counted("const rt_api_port", ports.iter().map(port)));
    let [attributes, params] = [&entry.attributes, &entry.tuning_params].map(|texts| {
        array("const char *const", texts.iter().map(|text| c::string(text)).chain(["0".to_owned()]))
    });
    format!("{{{inputs}, {outputs}, {attributes}, {params}}}")
}
