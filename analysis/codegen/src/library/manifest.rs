//! The description of a library in JSON, by the schema of the compiler's release.

use ir::Release;
use serde_json::{Map, Value, json};

use super::functions::{Functions, OfType, Operations};
use super::types::{Api, ApiType, Entry, Kind, Member, Port};

pub(super) fn text(api: &Api<'_>, functions: &Functions, backend: &str) -> String {
    let entries = api.entries.iter().zip(&functions.of_entries);
    let entries: Map<_, _> = entries
        .map(|(entry, function)| (entry.header.name.to_string(), describe_entry(api, entry, function)))
        .collect();
    let types = api.types.iter().zip(&functions.of_types).filter(|(ty, _)| !matches!(ty.kind, Kind::Scalar));
    let types: Map<_, _> =
        types.map(|(ty, functions)| (ty.name.clone(), describe_type(api, ty, functions))).collect();
    let manifest =
        json!({"backend": backend, "version": api.release.name(), "entry_points": entries, "types": types});
    format!("{manifest:#}\n")
}

fn describe_entry(api: &Api<'_>, entry: &Entry<'_>, function: &str) -> Value {
    let port = |port: &Port| json!({"type": api.types[port.ty].name, "unique": port.unique});
    let inputs = entry.inputs.iter().zip(&entry.header.params).map(|(input, param)| {
        let mut input = port(input);
        input["name"] = param.name.as_str().into();
        input
    });
    let mut described =
        json!({"cfun": function, "inputs": Value::from_iter(inputs), "tuning_params": entry.tuning_params});
    if api.has_single_results() {
        described["output"] = port(&entry.outputs[0]);
    } else {
        described["outputs"] = entry.outputs.iter().map(port).collect();
    }
    if api.release >= Release::V0_25_36 {
        described["attributes"] = json!(entry.attributes);
    }
    if let Some(doc) = entry.header.doc.as_deref().filter(|_| api.release >= Release::V0_26_4) {
        described["doc"] = doc.into();
    }
    described
}

fn describe_type(api: &Api<'_>, ty: &ApiType, functions: &OfType) -> Value {
    let mut described = json!({"kind": "opaque", "ctype": functions.c_type, "ops": functions.basic});
    let mut details = json!(functions.special);
    if let Some(elements) = ty.kind.elements() {
        let place = if let Kind::ArrayOfScalars(_) = ty.kind { &mut described } else { &mut details };
        place["rank"] = elements.rank.into();
        place["elemtype"] = api.types[elements.ty].name.as_str().into();
    }
    let type_name = |member: &Member| Value::from(api.types[member.ty].name.as_str());
    let fields = |fields: &[Member]| {
        let fields = fields.iter().zip(&functions.of_members);
        fields.map(|(field, operations)| member(&field.name, operations, "type", type_name(field))).collect()
    };
    let key = match &ty.kind {
        Kind::Record(members) => {
            details["fields"] = fields(members);
            "record"
        }
        Kind::ArrayOfRecords(_, members) => {
            details["fields"] = fields(members);
            "record_array"
        }
        Kind::Sum(variants) => {
            let variants = variants.iter().zip(&functions.of_members).map(|(variant, operations)| {
                member(&variant.name, operations, "payload", variant.payloads.iter().map(type_name).collect())
            });
            details["variants"] = variants.collect();
            "sum"
        }
        Kind::ArrayOfOpaques(_) => "opaque_array",
        Kind::ArrayOfScalars(_) => {
            described["kind"] = "array".into();
            return described;
        }
        Kind::Scalar | Kind::Closed => return described,
    };
    described[key] = details;
    described
}

fn member(name: &str, operations: &Operations, key_of_types: &str, types: Value) -> Value {
    let mut described = json!(operations);
    described["name"] = name.into();
    described[key_of_types] = types;
    described
}
