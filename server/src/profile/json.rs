//! A profile for a program. docs/profile.md lists the fields.

use ide::profile::{Access, Block, Cost, Finding, Kernel, Profile, Site, SourceLine, Statement, Threshold};
use serde_json::{Value, json};

use super::text::DISCLAIMER;

pub(crate) fn report(profile: &Profile) -> Value {
    let statements_by =
        |amount| -> Value { profile.statements_by(amount).into_iter().map(statement).collect() };
    let source_lines = profile.source_lines.iter().map(|(line, total)| merged(source(line), cost(total)));
    let lines = profile.lines().map(|(line, total)| merged(json!({ "line": line }), cost(&total)));
    let fields = [
        ("note", DISCLAIMER.into()),
        ("entry", profile.entry.as_str().into()),
        ("representation", profile.rep.name().into()),
        ("depth", profile.depth.into()),
        ("peak_bytes", profile.peak_bytes.into()),
        ("bytes_manifested", profile.bytes_manifested.into()),
        ("findings", profile.findings.iter().map(finding).collect()),
        ("kernels", profile.kernels.iter().map(kernel).collect()),
        ("thresholds", profile.thresholds.iter().map(threshold).collect()),
        ("accesses", profile.accesses.iter().map(access).collect()),
        ("allocations", statements_by(|cost| cost.bytes_allocated)),
        ("copies", statements_by(|cost| cost.bytes_copied)),
        ("synchronisations", statements_by(|cost| cost.host_reads)),
        ("source_lines", source_lines.collect()),
        ("lines", lines.collect()),
        ("blocks", profile.blocks.iter().map(block).collect()),
        ("blocks_left_out", profile.blocks_left_out.into()),
    ];
    merged(fields.into_iter().collect(), cost(&profile.total))
}

/// The report of the first, with two more fields.
pub(crate) fn comparison(profile: &Profile, other: &Profile) -> Value {
    let changes = profile.compare(other);
    let source_lines =
        changes.source_lines.iter().map(|(line, costs)| costs.map(|it| merged(source(line), cost(&it))));
    let changes = json!({
        "kernels": Vec::from_iter(changes.kernels.iter().map(|pair| pair.map(|it| it.map(kernel)))),
        "thresholds": Vec::from_iter(changes.thresholds.iter().map(|pair| pair.map(|it| it.map(threshold)))),
        "source_lines": Vec::from_iter(source_lines),
    });
    merged(report(profile), [("against", report(other)), ("changes", changes)].into_iter().collect())
}

pub(crate) fn finding(Finding { kind, site, message, advice, .. }: &Finding) -> Value {
    at(site, json!({ "kind": kind.name(), "message": message, "advice": advice }))
}

fn kernel(Kernel { statement, flat_index, launches, threads, work, .. }: &Kernel) -> Value {
    let flat_index = flat_index.map(|name| name.to_string());
    merged(
        named(statement),
        json!({ "flat_index": flat_index, "launches": launches, "threads": threads, "work": work }),
    )
}

fn threshold(
    Threshold { site, param, setting, compared: [least, greatest], taken, not_taken, .. }: &Threshold,
) -> Value {
    let fields = json!({
        "name": param.to_string(),
        "setting": setting,
        "least": least,
        "greatest": greatest,
        "taken": taken,
        "not_taken": not_taken,
    });
    at(site, fields)
}

fn access(access: &Access) -> Value {
    let fields = json!({
        "array": access.array.to_string(),
        "write": access.is_write,
        "space": access.space.map(|space| space.as_str()),
        "count": access.count,
        "kind": access.kind.name(),
        "stride": access.stride,
        "varies": access.varies,
        "uncoalesced": access.is_uncoalesced,
    });
    at(&access.site, fields)
}

fn block(Block { site, name, bytes, start, end, .. }: &Block) -> Value {
    at(site, json!({ "name": name.to_string(), "bytes": bytes, "start": start, "end": end }))
}

fn statement(statement: &Statement) -> Value {
    merged(merged(named(statement), json!({ "runs": statement.runs })), cost(&statement.cost))
}

fn named(Statement { site, name, operation, .. }: &Statement) -> Value {
    at(site, json!({ "name": name.map(|name| name.to_string()), "operation": operation }))
}

fn cost(Cost { work, launches, bytes_allocated, bytes_copied, host_reads, .. }: &Cost) -> Value {
    json!({
        "work": work,
        "launches": launches,
        "bytes_allocated": bytes_allocated,
        "bytes_copied": bytes_copied,
        "host_reads": host_reads,
    })
}

fn at(site: &Site, fields: Value) -> Value {
    merged(json!({ "line": site.line, "source": site.source.as_ref().map(source) }), fields)
}

fn source(SourceLine { path, line, .. }: &SourceLine) -> Value {
    json!({ "file": &**path, "line": line })
}

/// Both are objects.
fn merged(mut object: Value, more: Value) -> Value {
    if let (Value::Object(fields), Value::Object(more)) = (&mut object, more) {
        fields.extend(more);
    }
    object
}
