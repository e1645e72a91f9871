//! A profile for a reader.

use ide::profile::units::{bytes, count, share, times};
use ide::profile::{Access, Cost, Kernel, Profile, Site, Statement, Threshold};

use super::table::Column::{Number, Text};
use super::table::table;

pub(super) const DISCLAIMER: &str = "These are counts from the interpreter, not times on a GPU.";

/// An amount, and how to show it.
type Total = (&'static str, u64, fn(u64) -> String);

pub(crate) fn report(name: &str, profile: &Profile) -> String {
    let totals =
        totals(profile, profile.rep.is_gpu()).map(|(what, amount, show)| [what.to_owned(), show(amount)]);
    [
        format!("Profile of `{}` in {name}\n{DISCLAIMER}\n", profile.entry),
        findings(profile),
        table("Totals", [Text(""), Number("")], totals),
        kernels(profile),
        thresholds(profile),
        accesses(profile),
        statements(profile, ["Allocations", "allocated"], |cost| cost.bytes_allocated, bytes),
        statements(profile, ["Copies", "copied"], |cost| cost.bytes_copied, bytes),
        statements(
            profile,
            ["Reads by the host, each a synchronisation", "reads"],
            |cost| cost.host_reads,
            count,
        ),
        source_lines(profile),
    ]
    .concat()
}

pub(crate) fn comparison(
    [name, other_name]: [&str; 2],
    profiles @ [profile, other]: [&Profile; 2],
) -> String {
    let changes = profile.compare(other);
    let [totals, other_totals] = profiles.map(|it| totals(it, profiles.iter().any(|it| it.rep.is_gpu())));
    let totals = totals
        .zip(other_totals)
        .map(|((what, a, show), (_, b, _))| [what.to_owned(), show(a), show(b), change(a, b)]);
    let thresholds = changes.thresholds.iter().map(|&pair @ [a, b]| {
        let [way, other_way] = pair.map(|it| it.map_or("not reached".to_owned(), way));
        [a.or(b).map(|it| it.param.to_string()).unwrap_or_default(), way, other_way]
    });
    let kernels = changes.kernels.iter().flat_map(|&pair @ [a, b]| {
        let both = |show: fn(&Kernel) -> String| pair.map(|it| it.map_or("-".to_owned(), show)).join(" → ");
        let Statement { site, operation, .. } = &a.or(b)?.statement;
        let [launches, threads] = [both(|it| count(it.launches)), both(|it| count(it.threads))];
        let lines = both(|it| it.statement.site.line.to_string());
        Some([lines, operation.to_string(), launches, threads, both(|it| count(it.work)), source(site)])
    });
    let source_lines = (changes.source_lines.iter().filter(|(_, [a, b])| a.work != b.work))
        .map(|(line, [a, b])| [line.to_string(), count(a.work), count(b.work), change(a.work, b.work)]);
    let [title, launches, threads] = kernel_words(profile);
    [
        format!("Profiles of `{}`\n  A: {name}\n  B: {other_name}\n{DISCLAIMER}\n", profile.entry),
        table("Totals", [Text(""), Number("A"), Number("B"), Number("change")], totals),
        table("Thresholds that went another way", [Text("name"), Text("A"), Text("B")], thresholds),
        table(
            &format!("{title} that differ, A → B"),
            [Number("line"), Text("kind"), Number(launches), Number(threads), Number("work"), Text("source")],
            kernels,
        ),
        table(
            "Source lines whose work differs",
            [Text("source"), Number("A"), Number("B"), Number("change")],
            source_lines,
        ),
    ]
    .concat()
}

fn findings(profile: &Profile) -> String {
    let items = (1..).zip(&profile.findings).map(|(number, finding)| {
        let source = finding.site.source.as_ref().map(|line| format!(" ({line})")).unwrap_or_default();
        format!(
            "  {number}. Line {}{source}: {}\n     {}\n",
            finding.site.line, finding.message, finding.advice
        )
    });
    if profile.findings.is_empty() {
        String::new()
    } else {
        format!("\nFindings\n{}", items.collect::<String>())
    }
}

fn totals(profile: &Profile, with_gpu: bool) -> impl Iterator<Item = Total> {
    let Profile { total, depth, peak_bytes, bytes_manifested, .. } = *profile;
    let launches = if profile.rep.is_gpu() { total.launches } else { 0 };
    let always: [Total; 6] = [
        ("work", total.work, count),
        ("depth", depth, count),
        ("allocated", total.bytes_allocated, bytes),
        ("held at the peak", peak_bytes, bytes),
        ("copied", total.bytes_copied, bytes),
        ("copied by manifest", bytes_manifested, bytes),
    ];
    let on_gpu: [Total; 2] =
        [("kernel launches", launches, count), ("reads by the host", total.host_reads, count)];
    always.into_iter().chain(on_gpu.into_iter().filter(move |_| with_gpu))
}

fn kernels(profile: &Profile) -> String {
    let rows = profile.kernels.iter().map(|&Kernel { ref statement, launches, threads, work, .. }| {
        let [line, kind, name, source] = describe(statement);
        [
            line,
            kind,
            name,
            count(launches),
            count(threads),
            count(work),
            share(work, profile.total.work),
            source,
        ]
    });
    let [title, launches, threads] = kernel_words(profile);
    let columns = [
        Number("line"),
        Text("kind"),
        Text("result"),
        Number(launches),
        Number(threads),
        Number("work"),
        Number("share"),
        Text("source"),
    ];
    table(title, columns, rows)
}

fn kernel_words(profile: &Profile) -> [&'static str; 3] {
    if profile.rep.is_gpu() {
        ["Kernels", "launches", "threads"]
    } else {
        ["SOACs and loops", "runs", "iterations"]
    }
}

fn thresholds(profile: &Profile) -> String {
    let rows = profile.thresholds.iter().map(|threshold @ Threshold { site, param, setting, .. }| {
        let compared = match threshold.compared {
            [least, greatest] if least == greatest => least.to_string(),
            [least, greatest] => format!("{least} to {greatest}"),
        };
        [
            site.line.to_string(),
            param.to_string(),
            setting.to_string(),
            compared,
            way(threshold),
            source(site),
        ]
    });
    let columns = [
        Number("line"),
        Text("name"),
        Number("setting"),
        Number("value"),
        Text("setting <= value"),
        Text("source"),
    ];
    table("Thresholds", columns, rows)
}

fn way(&Threshold { taken, not_taken, .. }: &Threshold) -> String {
    let ways = [(true, taken), (false, not_taken)].into_iter().filter(|&(_, runs)| runs > 0);
    ways.map(|(way, runs)| format!("{way} {}", times(runs))).collect::<Vec<_>>().join(", ")
}

fn accesses(profile: &Profile) -> String {
    let rows = profile.accesses.iter().map(|access @ Access { site, array, space, stride, .. }| {
        [
            site.line.to_string(),
            format!("{} {array}", if access.is_write { "write" } else { "read" }),
            space.map(|space| space.to_string()).unwrap_or_default(),
            count(access.count),
            stride
                .map_or("-".to_owned(), |stride| format!("{}{stride}", if access.varies { "~" } else { "" })),
            access.kind.name().to_owned(),
            source(site),
        ]
    });
    let neighbours = if profile.rep.is_gpu() { "neighbouring threads" } else { "consecutive iterations" };
    let columns = [
        Number("line"),
        Text("access"),
        Text("memory"),
        Number("count"),
        Number("stride"),
        Text("kind"),
        Text("source"),
    ];
    table(&format!("Accesses, with the stride in elements between {neighbours}"), columns, rows)
}

fn statements(
    profile: &Profile,
    [title, heading]: [&str; 2],
    amount: fn(&Cost) -> u64,
    show: fn(u64) -> String,
) -> String {
    let rows = profile.statements_by(amount).into_iter().map(|statement| {
        let [line, kind, name, source] = describe(statement);
        [line, kind, name, count(statement.runs), show(amount(&statement.cost)), source]
    });
    table(
        title,
        [Number("line"), Text("kind"), Text("result"), Number("runs"), Number(heading), Text("source")],
        rows,
    )
}

fn source_lines(profile: &Profile) -> String {
    let unless_zero =
        |amount: u64, show: fn(u64) -> String| if amount == 0 { String::new() } else { show(amount) };
    let rows = profile.source_lines.iter().map(|(line, cost)| {
        [
            line.to_string(),
            count(cost.work),
            share(cost.work, profile.total.work),
            unless_zero(if profile.rep.is_gpu() { cost.launches } else { 0 }, count),
            unless_zero(cost.bytes_allocated, bytes),
            unless_zero(cost.bytes_copied, bytes),
            unless_zero(cost.host_reads, count),
        ]
    });
    let columns = [
        Text("source"),
        Number("work"),
        Number("share"),
        Number("launches"),
        Number("allocated"),
        Number("copied"),
        Number("host reads"),
    ];
    table("Source lines", columns, rows)
}

fn describe(Statement { site, operation, name, .. }: &Statement) -> [String; 4] {
    [
        site.line.to_string(),
        operation.to_string(),
        name.map(|it| it.to_string()).unwrap_or_default(),
        source(site),
    ]
}

fn source(site: &Site) -> String {
    site.source.as_ref().map(ToString::to_string).unwrap_or_default()
}

fn change(from: u64, to: u64) -> String {
    match (from, to) {
        _ if from == to => "same".to_owned(),
        (0, _) => "new".to_owned(),
        _ if to / 2 >= from => format!("×{:.1}", to as f64 / from as f64),
        _ => format!("{:+.1}%", 100.0 * (to as f64 - from as f64) / from as f64),
    }
}
